#include "runner/explain/kernel_changes.h"

#include "core/base/clock.h"
#include "runner/explain/disassembly.h"
#include "runner/explain/launchers.h"

#include <stdlib.h>
#include <string.h>

/* Of those that no gate watches. */
enum { MOST_DISASSEMBLED = 20 };

typedef struct {
    kp_changed_kernel changed;
    kp_strings fail_on; /* Of all its suites. */
    bool has_cause;
    bool foreign;       /* It is not for the job's GPU. */
    size_t rank, order; /* In its suite, and among all. */
} candidate;

typedef struct {
    kp_arena *scratch;
    const char *own_arch; /* May be NULL. */
    /* Suites may share a library, whose kernels count once. */
    kp_map kernels, changes;
    KP_LIST(candidate *) found;
    const char *unchecked;
} comparison;

static const char *identity(kp_arena *arena, const kp_kernel *kernel)
{
    return kernel ? kp_kernel_identity(arena, kernel) : "";
}

/* sm_90a is for an sm_90 too. */
static bool is_foreign(const char *arch, const char *own_arch)
{
    const char *rest = own_arch ? kp_after(arch, own_arch) : "";
    return !rest || (*rest >= '0' && *rest <= '9');
}

static candidate *enter_change(comparison *all, kp_kernel_change change, size_t rank)
{
    const char *key = kp_sprintf(all->scratch, "%s\n%s", identity(all->scratch, change.base),
                                 identity(all->scratch, change.head));
    candidate *entry = kp_map_get(&all->changes, key);
    if (entry)
        return entry;
    entry = KP_NEW(all->scratch, candidate, 1);
    *entry = (candidate){.changed.change = change, .rank = rank, .order = all->found.count};
    entry->foreign = is_foreign(kp_changed_kernel_subject(&entry->changed)->arch, all->own_arch);
    kp_map_put(&all->changes, all->scratch, key, entry);
    *KP_PUSH(all->scratch, &all->found) = entry;
    return entry;
}

static void count_kernel(comparison *all, const kp_kernel *kernel)
{
    kp_map_put(&all->kernels, all->scratch, identity(all->scratch, kernel), all);
}

static void add_rules(kp_strings *rules, kp_arena *arena, const kp_strings *more)
{
    for (size_t i = 0; i < more->count; i++) {
        bool is_new = true;
        for (size_t j = 0; j < rules->count; j++)
            is_new &= !kp_equal(rules->items[j], more->items[i]);
        if (is_new)
            *KP_PUSH(arena, rules) = more->items[i];
    }
}

static void compare_suite(comparison *all, const inspected_suite *suite, suite_kernels *kernels,
                          const job_side sides[KP_SIDES])
{
    kp_launch_list launches[KP_SIDES];
    kp_strings fail_on = {0};
    for (kp_side side = 0; side < KP_SIDES; side++) {
        launches[side] = launchers_declared(all->scratch, suite, &sides[side]);
        add_rules(&fail_on, all->scratch, &suite->written[side]->fail_on);
    }
    for (kp_side side = 0; side < KP_SIDES; side++)
        launchers_set_block_sizes(&kernels->sides[side], &launches[side],
                                  &launches[kp_other(side)]);
    if (kernels->trouble && (fail_on.count || kp_suite_only_inspects(suite->written[KP_HEAD])))
        all->unchecked = kp_sprintf(
            all->scratch, "The suite %s could not check all its kernels, as some were not read.",
            suite->written[KP_HEAD]->name);

    const kp_kernels *head = &kernels->sides[KP_HEAD];
    kp_kernel_changes changes = kp_kernels_compare(all->scratch, &kernels->sides[KP_BASE], head);
    kp_map unmatched = {0};
    for (size_t i = 0; i < changes.count; i++) {
        kp_kernel_change change = changes.items[i];
        if (kernels->trouble && !(change.base && change.head)) {
            kp_map_put(&unmatched, all->scratch, identity(all->scratch, change.head), all);
            continue;
        }
        candidate *entry = enter_change(all, change, i);
        count_kernel(all, kp_changed_kernel_subject(&entry->changed));
        launchers_add(&entry->changed, all->scratch, suite, kernels, launches);
        add_rules(&entry->fail_on, all->scratch, &fail_on);
    }
    for (size_t i = 0; i < head->count; i++)
        if (!kp_map_get(&unmatched, identity(all->scratch, &head->items[i])))
            count_kernel(all, &head->items[i]);
}

static int by_weight(const void *first, const void *second)
{
    const candidate *a = *(candidate *const *)first, *b = *(candidate *const *)second;
    const int leads[] = {(b->changed.forbidden.count > 0) - (a->changed.forbidden.count > 0),
                         a->foreign - b->foreign,
                         (b->changed.launchers.count > 0) - (a->changed.launchers.count > 0),
                         b->has_cause - a->has_cause};
    for (size_t i = 0; i < KP_COUNT(leads); i++)
        if (leads[i])
            return leads[i];
    if (a->rank != b->rank)
        return a->rank < b->rank ? -1 : 1;
    return a->order < b->order ? -1 : 1;
}

static void sort(comparison *all)
{
    for (size_t i = 0; i < all->found.count; i++)
        all->found.items[i]->has_cause =
            kp_kernel_change_cause(all->scratch, all->found.items[i]->changed.change);
    if (all->found.count)
        qsort(all->found.items, all->found.count, sizeof(candidate *), by_weight);
}

static bool gate_needs_instructions(const candidate *each)
{
    bool needs = false;
    for (size_t i = 0; i < each->fail_on.count; i++)
        needs |= kp_word_index(each->fail_on.items[i], kp_instruction_keys) >= 0;
    return needs && each->changed.change.head;
}

/* Those that a gate needs, or else the first of the others. */
static kp_status disassemble(const comparison *all, const scheduler *s, bool for_gate,
                             int64_t allowed_ms, kp_error *err)
{
    KP_LIST(kp_changed_kernel *) chosen = {0};
    for (size_t i = 0; i < all->found.count; i++) {
        candidate *each = all->found.items[i];
        kp_kernel_change change = each->changed.change;
        bool explains =
            i < MOST_DISASSEMBLED && change.base && change.head && !change.head->instructions;
        if (for_gate ? gate_needs_instructions(each) : explains)
            *KP_PUSH(all->scratch, &chosen) = &each->changed;
    }
    observer watcher = observer_until(s->request->watcher, kp_monotonic_ms() + allowed_ms);
    disassembler tools[KP_SIDES];
    for (kp_side side = 0; side < KP_SIDES; side++)
        tools[side] = (disassembler){s->sides[side].scratch_dir, &s->sides[side].env,
                                     s->sides[side].box, &watcher};
    kp_status status = disassembly_compare(chosen.items, chosen.count, s->arena, tools, err);
    return status == KP_CANCELLED ? kp_fail(err, status, "the budget allowed no more time for that")
                                  : status;
}

static void apply_gate(comparison *all, kp_arena *arena, candidate *each)
{
    for (size_t i = 0; i < each->fail_on.count; i++) {
        kp_gain gain = kp_kernel_gain(each->changed.change, each->fail_on.items[i]);
        if (gain == KP_GAINED)
            *KP_PUSH(arena, &each->changed.forbidden) = each->fail_on.items[i];
        if (gain == KP_GAIN_UNKNOWN && !all->unchecked)
            all->unchecked =
                kp_sprintf(all->scratch,
                           "%.200s now has a stack, and its cubin does not say whether for spills. "
                           "CUDA 13 marks them; with an older toolkit, fail on local.",
                           each->changed.change.head->name);
    }
}

static const char *keep_name(kp_arena *arena, const char *name)
{
    return kp_printable(arena, (kp_str){name, strnlen(name, KP_LONGEST_KERNEL_BYTES)}, false);
}

static const kp_kernel *keep_kernel(kp_arena *arena, const kp_kernel *kernel)
{
    if (!kernel)
        return NULL;
    kp_kernel *kept = KP_NEW(arena, kp_kernel, 1);
    *kept = *kernel;
    kept->name = keep_name(arena, kernel->name);
    kept->symbol = keep_name(arena, kernel->symbol);
    kept->arch = kp_strdup(arena, kernel->arch);
    kept->hash = kp_strdup(arena, kernel->hash);
    kept->file = NULL;
    return kept;
}

static void keep(kp_kernel_findings *out, kp_arena *arena, comparison *all)
{
    size_t changed = all->found.count;
    out->compared = (int64_t)(all->kernels.count > changed ? all->kernels.count : changed);
    out->changed = (int64_t)changed;
    out->unchecked = kp_strdup(arena, all->unchecked);
    for (size_t i = 0; i < changed && i < KP_MOST_LISTED_KERNELS; i++) {
        const kp_changed_kernel *found = &all->found.items[i]->changed;
        kp_changed_kernel *kept = KP_PUSH(arena, &out->listed);
        kept->change.base = keep_kernel(arena, found->change.base);
        kept->change.head = keep_kernel(arena, found->change.head);
        kept->diff = found->diff;
        if (i >= MOST_DISASSEMBLED)
            kept->diff =
                (kp_code_diff){.omitted = found->diff.omitted + (int64_t)found->diff.lines.count};
        kept->forbidden = found->forbidden;
        for (size_t j = 0; j < found->launchers.count; j++) {
            kp_launcher *launcher = KP_PUSH(arena, &kept->launchers);
            *launcher = found->launchers.items[j];
            launcher->program = kp_strdup(arena, launcher->program);
        }
    }
}

static const char *arch_of_gpu(kp_arena *arena, const kp_run *run)
{
    const char *version = kp_properties_get(&run->results.environment, "gpu.compute_capability");
    const char *dot = version ? strchr(version, '.') : NULL;
    return dot ? kp_sprintf(arena, "sm_%.*s%s", (int)(dot - version), version, dot + 1) : NULL;
}

static const kp_suite *suite_named(const kp_suites *suites, const char *name)
{
    for (size_t i = 0; i < suites->count; i++)
        if (kp_equal(suites->items[i].name, name))
            return &suites->items[i];
    return NULL;
}

typedef KP_LIST(inspected_suite) suite_list;

/* A gate of the base's holds even where the head has dropped its suite. */
static suite_list list_suites(kp_arena *arena, const scheduler *s,
                              const kp_suites reached[KP_SIDES])
{
    suite_list list = {0};
    for (size_t i = 0; i < reached[KP_HEAD].count; i++) {
        const kp_suite *head = &reached[KP_HEAD].items[i];
        const kp_suite *base = suite_named(&reached[KP_BASE], head->name);
        const suite_ledger *ledger = scheduler_suite(s, head->name);
        bool ran = ledger && ledger->targets[KP_BASE].suite && ledger->targets[KP_HEAD].suite;
        if (base || kp_suite_only_inspects(head))
            *KP_PUSH(arena, &list) =
                (inspected_suite){{base ? base : head, head}, ran ? ledger : NULL, !base};
    }
    for (size_t i = 0; i < reached[KP_BASE].count; i++) {
        const kp_suite *base = &reached[KP_BASE].items[i];
        if (base->fail_on.count && base->inspect.count &&
            !suite_named(&reached[KP_HEAD], base->name))
            *KP_PUSH(arena, &list) = (inspected_suite){.written = {base, base}};
    }
    return list;
}

void kernel_changes_find(const scheduler *s, const kp_suites reached[KP_SIDES],
                         int64_t explaining_ms)
{
    kp_measurement *out = s->measurement;
    out->kernels.stands_alone = reached[KP_HEAD].count > 0;
    for (size_t i = 0; i < reached[KP_HEAD].count; i++)
        out->kernels.stands_alone &= kp_suite_only_inspects(&reached[KP_HEAD].items[i]);
    if (!s->sides[KP_BASE].checkout || out->runs[KP_BASE].error)
        return;
    kp_arena scratch = {0};
    inspector reader = {.arena = &scratch, .sides = s->sides};
    comparison all = {.scratch = &scratch, .own_arch = arch_of_gpu(&scratch, &out->runs[KP_HEAD])};
    suite_list suites = list_suites(&scratch, s, reached);
    for (size_t i = 0; i < suites.count; i++) {
        suite_kernels kernels = inspect_suite(&reader, &suites.items[i], &out->warnings, s->arena);
        compare_suite(&all, &suites.items[i], &kernels, s->sides);
    }
    sort(&all);
    kp_error why;
    if (disassemble(&all, s, true, out->policy.budget_ms, &why) != KP_OK)
        all.unchecked =
            kp_sprintf(&scratch, "fail_on needs the kernels' instructions, but %s", why.message);
    else if (disassemble(&all, s, false, explaining_ms, &why) != KP_OK)
        kp_warn(&out->warnings, s->arena, "instructions_unread",
                "Not every changed kernel shows its instructions: %s", why.message);
    for (size_t i = 0; i < all.found.count; i++)
        apply_gate(&all, s->arena, all.found.items[i]);
    sort(&all);
    keep(&out->kernels, s->arena, &all);
    kp_arena_free(&scratch);
}
