#include "core/report/explanation.h"

#include "core/report/gpu_growth.h"
#include "core/report/kernels.h"
#include "core/report/values.h"

#include <math.h>

enum { MOST_FUNCTIONS = 3, MOST_OPERATIONS_IN_BRIEF = 8 };
/* Of the cost that the row's change would add to the base's profile: what a function needs to be
 * listed, where the profile is not the row's own figure, and to be the cause. */
static const double listed_share = 0.1, causing_share = 0.3;

static bool is_slower(const kp_row *row)
{
    return row->status == KP_ROW_REGRESSION || row->cause == KP_CAUSE_SUSPECT;
}

const char *kp_row_profile_unit(const kp_row *row)
{
    return row->benchmark->profile.unit ? row->benchmark->profile.unit
                                        : row->benchmark->figures.unit;
}

static double expected_growth(const kp_row *row)
{
    const kp_result *base = row->sides[KP_BASE], *head = row->sides[KP_HEAD];
    if (!base->profile.unit)
        return head->figures.value - base->figures.value;
    double expected = base->profile.total * (1 / (1 + row->change) - 1);
    double seen = head->profile.total - base->profile.total;
    /* Callgrind's model knows no latencies, so it often sees only a part of a slowdown. */
    return kp_equal(base->profile.unit, KP_CYCLES) ? fmax(seen, expected / 4) : expected;
}

/* The GPU's own time leaves out the host's, unless the work could not be queued ahead. */
static bool includes_host_time(const kp_row *row)
{
    return !kp_equal(row->benchmark->id.instrument, KP_GPU_TIME) ||
           kp_row_metric(row, KP_HEAD, "sync_fallback") > 0;
}

kp_costs kp_row_growth(kp_arena *arena, const kp_row *row)
{
    if (!is_slower(row) || !includes_host_time(row))
        return (kp_costs){0};
    const kp_profile *base = &row->sides[KP_BASE]->profile, *head = &row->sides[KP_HEAD]->profile;
    kp_costs grown = kp_costs_growth(arena, &base->functions, &head->functions,
                                     expected_growth(row) * (base->unit ? listed_share : 0.01));
    grown.count = grown.count < MOST_FUNCTIONS ? grown.count : MOST_FUNCTIONS;
    return grown;
}

static const char *cause_on_host(kp_arena *arena, const kp_row *row)
{
    kp_costs grown = kp_row_growth(arena, row);
    const kp_cost *first = grown.items;
    if (!grown.count || first->amount < causing_share * expected_growth(row) ||
        *first->name == '(') /* Such a name stands for no function. */
        return NULL;
    const char *unit = kp_row_profile_unit(row);
    bool is_time = kp_equal(unit, KP_NS);
    const kp_costs *functions = &row->sides[KP_HEAD]->profile.functions;
    double now = 0;
    for (size_t i = 0; i < functions->count; i++)
        now = kp_equal(functions->items[i].name, first->name) ? functions->items[i].amount : now;
    const char *before =
        now > first->amount
            ? kp_sprintf(arena, "was %s", kp_value_text(arena, now - first->amount, unit))
            : "and is new";
    return kp_sprintf(arena, "%s %s %s%s, %s", first->name, is_time ? "takes" : "costs",
                      kp_value_text(arena, now, unit), is_time ? "" : " under Callgrind", before);
}

/* With no trace, it is known only that the benchmark is said to launch the kernel. */
static const char *cause_in_declared_kernel(kp_arena *arena, const kp_row *row)
{
    const kp_kernel_findings *findings = &row->measurement->kernels;
    if (kp_equal(row->benchmark->device, "cpu") || kp_row_is_exact(row))
        return NULL;
    for (size_t i = 0; i < findings->listed.count; i++) {
        const kp_changed_kernel *changed = &findings->listed.items[i];
        const char *cause = kp_changed_kernel_runs_in(changed, row->benchmark)
                                ? kp_kernel_change_cause(arena, changed->change)
                                : NULL;
        if (cause)
            return kp_sprintf(arena, "its kernel %s changed: %s",
                              kp_changed_kernel_name(arena, changed), cause);
    }
    return NULL;
}

const char *kp_row_cause(kp_arena *arena, const kp_row *row)
{
    if (!is_slower(row) || row->work.rate_unit)
        return NULL;
    const char *on_gpu = kp_row_was_traced(row) ? kp_row_gpu_cause(arena, row)
                                                : cause_in_declared_kernel(arena, row);
    return on_gpu ? on_gpu : cause_on_host(arena, row);
}

const char *kp_row_unexplained(const kp_row *row)
{
    if (!is_slower(row) || row->work.rate_unit)
        return NULL;
    const kp_profile *base = &row->sides[KP_BASE]->profile, *head = &row->sides[KP_HEAD]->profile;
    if (head->trouble || base->trouble)
        return head->trouble ? head->trouble : base->trouble;
    if (kp_row_was_traced(row))
        return "in an untimed run, no one kernel, copy or function grew enough";
    return head->unit ? "in an untimed run, no one function grew enough" : NULL;
}

static void write_gpu_activity(kp_writer *writer, const kp_row *row, size_t most)
{
    kp_arena *arena = writer->text.arena;
    kp_gpu_changes changes = kp_row_gpu_changes(arena, row);
    kp_write_string(writer, "gpu_activity_per",
                    row->benchmark->profile.gpu.is_of_process ? "process" : "iteration");
    kp_write_array(writer, "gpu_activity");
    for (size_t i = 0; i < changes.count && i < most; i++) {
        const kp_gpu_operation *const *sides = changes.items[i].sides;
        const kp_gpu_operation *either = sides[KP_HEAD] ? sides[KP_HEAD] : sides[KP_BASE];
        kp_write_object(writer, NULL);
        kp_write_string(writer, "name", either->name);
        kp_write_string(writer, "brief_name", kp_kernel_brief_name(arena, either->name));
        kp_write_string(writer, "kind", kp_gpu_kind_names[either->kind]);
        for (kp_side side = 0; side < KP_SIDES; side++) {
            if (!sides[side]) {
                kp_write_null(writer, kp_side_names[side]);
                continue;
            }
            kp_write_object(writer, kp_side_names[side]);
            kp_gpu_operation_write(writer, sides[side]);
            kp_write_object_end(writer);
        }
        kp_write_object_end(writer);
    }
    kp_write_array_end(writer);
}

static void write_calls(kp_writer *writer, const kp_row *row)
{
    kp_write_object(writer, "calls");
    for (kp_side side = 0; side < KP_SIDES; side++)
        kp_costs_write(writer, kp_side_names[side],
                       row->sides[side] ? &row->sides[side]->profile.calls : &(kp_costs){0});
    kp_write_object_end(writer);
}

void kp_row_explanation_write(kp_writer *writer, const kp_row *row, bool in_depth)
{
    const char *cause = kp_row_cause(writer->text.arena, row);
    kp_write_optional(writer, "cause", cause);
    kp_write_optional(writer, "unexplained", cause ? NULL : kp_row_unexplained(row));
    kp_costs grown = kp_row_growth(writer->text.arena, row);
    if (grown.count)
        kp_costs_write(writer, "grew_most", &grown);
    kp_write_optional(writer, "profile_unit", row->benchmark->profile.unit);
    if (kp_row_was_traced(row))
        write_gpu_activity(writer, row, in_depth ? SIZE_MAX : MOST_OPERATIONS_IN_BRIEF);
    bool has_calls =
        row->benchmark->profile.unit || kp_instrument_is_exact(row->benchmark->id.instrument);
    if (in_depth && has_calls)
        write_calls(writer, row);
}
