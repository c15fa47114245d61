#include "core/report/gpu_growth.h"

#include "core/report/kernels.h"
#include "core/report/values.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* An operation is named if it accounts for this much of the row's added time. */
static const double least_share = 0.25;

static const kp_gpu_activity *activity_of(const kp_row *row, kp_side side)
{
    return &row->sides[side]->profile.gpu;
}

bool kp_row_was_traced(const kp_row *row)
{
    return row->sides[KP_BASE] && row->sides[KP_HEAD] && activity_of(row, KP_BASE)->was_traced &&
           activity_of(row, KP_HEAD)->was_traced;
}

static bool has_counts(const kp_row *row)
{
    return !activity_of(row, KP_BASE)->is_of_process && !activity_of(row, KP_HEAD)->is_of_process;
}

static double each_ns(const kp_gpu_operation *operation)
{
    return operation ? operation->time_ns / operation->count : 0;
}

static kp_gpu_change change_of(const kp_row *row, const kp_gpu_operation *base,
                               const kp_gpu_operation *head)
{
    double in_all_ns = (head ? head->time_ns : 0) - (base ? base->time_ns : 0);
    return (kp_gpu_change){{base, head},
                           has_counts(row) ? in_all_ns : each_ns(head) - each_ns(base)};
}

static int most_added_first(const void *first, const void *second)
{
    const kp_gpu_change *a = first, *b = second;
    return (a->added_ns < b->added_ns) - (a->added_ns > b->added_ns);
}

kp_gpu_changes kp_row_gpu_changes(kp_arena *arena, const kp_row *row)
{
    const kp_gpu_activity *base = activity_of(row, KP_BASE), *head = activity_of(row, KP_HEAD);
    kp_gpu_changes changes = {0};
    for (size_t i = 0; i < head->operations.count; i++) {
        const kp_gpu_operation *now = &head->operations.items[i];
        *KP_PUSH(arena, &changes) = change_of(row, kp_gpu_activity_find(base, now->name), now);
    }
    for (size_t i = 0; i < base->operations.count; i++)
        if (!kp_gpu_activity_find(head, base->operations.items[i].name))
            *KP_PUSH(arena, &changes) = change_of(row, &base->operations.items[i], NULL);
    if (changes.count)
        qsort(changes.items, changes.count, sizeof *changes.items, most_added_first);
    return changes;
}

/* A kernel that is compiled on demand has many forms of one name. The trace does not say which ran,
 * so they must all have a cause. Those for the job's GPU are listed first. */
static const char *cause_in_code(kp_arena *arena, const kp_row *row, const char *name)
{
    const kp_kernel_findings *findings = &row->measurement->kernels;
    const char *cause = NULL, *arch = NULL;
    for (size_t i = 0; i < findings->listed.count; i++) {
        kp_kernel_change change = findings->listed.items[i].change;
        if (!change.head || !kp_equal(change.head->name, name) ||
            (arch && !kp_equal(arch, change.head->arch)))
            continue;
        const char *own = kp_kernel_change_cause(arena, change);
        if (!own)
            return arch ? NULL
                        : kp_sprintf(arena, "its code changed (%s)",
                                     kp_kernel_change_text(arena, change));
        cause = cause ? cause : own;
        arch = change.head->arch;
    }
    return cause;
}

static const char *cause_in_launch(kp_arena *arena, const kp_gpu_operation *base,
                                   const kp_gpu_operation *head)
{
    double before = base->bytes / base->count, now = head->bytes / head->count;
    if (now > 1.01 * before)
        return kp_sprintf(arena, "it covers %s, was %s", kp_value_text(arena, round(now), KP_BYTES),
                          kp_value_text(arena, round(before), KP_BYTES));
    if (!base->grid || !head->grid || !base->block || !head->block)
        return NULL;
    if (!kp_equal(base->grid, head->grid) || !kp_equal(base->block, head->block))
        return kp_sprintf(arena, "it has %s blocks of %s threads, was %s of %s", head->grid,
                          head->block, base->grid, base->block);
    if (head->shared_bytes > base->shared_bytes)
        return kp_sprintf(arena, "it has %" PRId64 " B of shared memory, was %" PRId64 " B",
                          head->shared_bytes, base->shared_bytes);
    return NULL;
}

static const char *name_of(kp_arena *arena, const kp_gpu_operation *operation)
{
    return operation->kind == KP_GPU_KERNEL ? kp_kernel_brief_name(arena, operation->name)
                                            : kp_sprintf(arena, "a %s", operation->name);
}

static const char *tell_slower(kp_arena *arena, const kp_row *row, const kp_gpu_operation *base,
                               const kp_gpu_operation *head)
{
    kp_buf text = {.arena = arena};
    kp_buf_puts(&text, name_of(arena, head));
    if (!kp_equal(name_of(arena, base), name_of(arena, head)))
        kp_buf_printf(&text, " runs in place of %s and", name_of(arena, base));
    kp_buf_printf(&text, " takes %s, was %s", kp_value_text(arena, each_ns(head), KP_NS),
                  kp_value_text(arena, each_ns(base), KP_NS));
    const char *in_launch = cause_in_launch(arena, base, head);
    const char *in_code = cause_in_code(arena, row, head->name);
    if (in_code || in_launch)
        kp_buf_printf(&text, ": %s%s%s", in_code ? in_code : "",
                      in_code && in_launch ? ", and " : "", in_launch ? in_launch : "");
    return kp_buf_text(&text);
}

static bool is_one_kernel(const kp_gpu_operation *operation)
{
    return operation && operation->kind == KP_GPU_KERNEL &&
           !kp_equal(operation->name, KP_OTHER_KERNELS);
}

/* Where a list was cut, a kernel that it lacks may still have run. */
static bool lists_all(const kp_row *row)
{
    return !kp_gpu_activity_find(activity_of(row, KP_BASE), KP_OTHER_KERNELS) &&
           !kp_gpu_activity_find(activity_of(row, KP_HEAD), KP_OTHER_KERNELS);
}

/* The operation that has most added time for the same number of launches. */
static const char *find_slower(kp_arena *arena, const kp_row *row, const kp_gpu_changes *changes,
                               double least_ns)
{
    const kp_gpu_operation *gone = NULL, *slower[KP_SIDES] = {0};
    for (size_t i = 0; lists_all(row) && i < changes->count; i++)
        if (!changes->items[i].sides[KP_HEAD] && is_one_kernel(changes->items[i].sides[KP_BASE]))
            gone = changes->items[i].sides[KP_BASE];
    for (size_t i = 0; i < changes->count; i++) {
        const kp_gpu_operation *base = changes->items[i].sides[KP_BASE];
        const kp_gpu_operation *head = changes->items[i].sides[KP_HEAD];
        base = base || !is_one_kernel(head) ? base : gone;
        if (!base || !head || kp_equal(head->name, KP_OTHER_KERNELS))
            continue;
        double launches = has_counts(row) ? fmin(base->count, head->count) : 1;
        double added_ns = (each_ns(head) - each_ns(base)) * launches;
        if (added_ns > least_ns && each_ns(head) > each_ns(base) * (1 + row->threshold / 2)) {
            least_ns = added_ns;
            slower[KP_BASE] = base;
            slower[KP_HEAD] = head;
        }
    }
    return slower[KP_HEAD] ? tell_slower(arena, row, slower[KP_BASE], slower[KP_HEAD]) : NULL;
}

static void add_clause(kp_buf *text, const char *clause)
{
    kp_buf_printf(text, "%s%s", text->size ? " and " : "", clause);
}

static void tell_more_copies(kp_buf *text, const kp_row *row, const kp_gpu_change *change)
{
    const kp_gpu_operation *base = change->sides[KP_BASE], *head = change->sides[KP_HEAD];
    double more = has_counts(row) ? round(head->count - (base ? base->count : 0)) : !base;
    const char *rest = kp_after(head->name, "copy");
    if (more == 1)
        add_clause(text, kp_sprintf(text->arena, "%s %s", base ? "one more" : "a new", head->name));
    else if (more > 1)
        add_clause(text, kp_sprintf(text->arena, "%.0f more %s%s", more,
                                    rest ? "copies" : "memsets", rest ? rest : ""));
}

static const char *find_more_work(kp_arena *arena, const kp_row *row, const kp_gpu_changes *changes)
{
    double launches = 0;
    const kp_gpu_operation *example = NULL;
    for (size_t i = 0; i < changes->count; i++) {
        const kp_gpu_operation *base = changes->items[i].sides[KP_BASE];
        const kp_gpu_operation *head = changes->items[i].sides[KP_HEAD];
        if ((head ? head : base)->kind != KP_GPU_KERNEL)
            continue;
        double more = has_counts(row) ? (head ? head->count : 0) - (base ? base->count : 0)
                                      : lists_all(row) * (!base - !head);
        launches += more;
        if (!example && more > 0 && is_one_kernel(head))
            example = head;
    }
    kp_buf text = {.arena = arena};
    launches = round(launches);
    if (launches > 0 && has_counts(row))
        kp_buf_printf(&text, "%.0f more kernel launch%s", launches, launches == 1 ? "" : "es");
    else if (launches > 0)
        kp_buf_printf(&text, "%.0f new kernel%s", launches, launches == 1 ? "" : "s");
    if (launches > 0 && example)
        kp_buf_printf(&text, " (%s%s)", launches == 1 ? "" : "such as ", name_of(arena, example));
    for (size_t i = 0; i < changes->count; i++) {
        const kp_gpu_operation *head = changes->items[i].sides[KP_HEAD];
        if (head && head->kind != KP_GPU_KERNEL)
            tell_more_copies(&text, row, &changes->items[i]);
    }
    return text.data;
}

const char *kp_row_gpu_cause(kp_arena *arena, const kp_row *row)
{
    kp_gpu_changes changes = kp_row_gpu_changes(arena, row);
    double added_ns = row->sides[KP_BASE]->figures.value * (1 / (1 + row->change) - 1);
    if (!kp_result_is_time(row->benchmark))
        added_ns = 0;
    const char *slower = find_slower(arena, row, &changes, least_share * added_ns);
    const char *more = find_more_work(arena, row, &changes);
    if (slower && more)
        return kp_sprintf(arena, "%s; also %s", slower, more);
    return slower ? slower : more;
}
