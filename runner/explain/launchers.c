#include "runner/explain/launchers.h"

kp_launch_list launchers_declared(kp_arena *arena, const inspected_suite *suite,
                                  const job_side *side)
{
    const kp_launch_list *lists[] = {suite->ledger ? &suite->ledger->launches[side->side] : NULL,
                                     &side->config.launches};
    kp_launch_list all = {0};
    for (size_t i = 0; i < KP_COUNT(lists); i++)
        for (size_t j = 0; lists[i] && j < lists[i]->count; j++)
            *KP_PUSH(arena, &all) = lists[i]->items[j];
    return all;
}

/* 0 if none is declared, and -1 if several are. */
static int64_t declared_block_size(const kp_launch_list *launches, const kp_kernel *kernel)
{
    int64_t size = 0;
    for (size_t i = 0; i < launches->count; i++) {
        const kp_launch *launch = &launches->items[i];
        if (launch->block_size && kp_glob_match(launch->kernels, kernel->name))
            size = size && size != launch->block_size ? -1 : launch->block_size;
    }
    return size;
}

void launchers_set_block_sizes(kp_kernels *kernels, const kp_launch_list *own,
                               const kp_launch_list *others)
{
    for (size_t i = 0; i < kernels->count; i++) {
        int64_t size = declared_block_size(own, &kernels->items[i]);
        size = size ? size : declared_block_size(others, &kernels->items[i]);
        if (size)
            kernels->items[i].block_size = size;
    }
}

static void add_launcher(kp_changed_kernel *changed, kp_arena *arena, kp_launcher added)
{
    for (size_t i = 0; i < changed->launchers.count; i++) {
        const kp_launcher *known = &changed->launchers.items[i];
        if (kp_equal(known->suite, added.suite) && kp_equal(known->group, added.group) &&
            kp_equal(known->pattern, added.pattern) && kp_equal(known->program, added.program))
            return;
    }
    if (changed->launchers.count < KP_MOST_LAUNCHERS)
        *KP_PUSH(arena, &changed->launchers) = added;
}

/* A pattern of kernelpace.yml is about all suites, and may fit nothing in this one. */
static bool applies(const kp_launch *launch, const inspected_suite *suite)
{
    const suite_ledger *ledger = suite->ledger;
    for (size_t i = 0; ledger && launch->benchmarks && i < ledger->entries.count; i++)
        if (kp_pattern_matches(launch->benchmarks, ledger->entries.items[i]->sides[KP_HEAD].id))
            return true;
    return launch->group || kp_suite_only_inspects(suite->written[KP_HEAD]);
}

/* A helper that every program links says nothing of which to run. */
static void add_programs(kp_changed_kernel *changed, kp_arena *arena, const char *suite,
                         const suite_kernels *kernels)
{
    enum { FEWEST_TO_SHARE_A_HELPER = 3 };
    const kp_strings *holders = kp_map_get(
        &kernels->holders, kp_kernel_identity(arena, kp_changed_kernel_subject(changed)));
    if (!holders ||
        (holders->count >= kernels->programs && holders->count >= FEWEST_TO_SHARE_A_HELPER))
        return;
    for (size_t i = 0; i < holders->count; i++)
        add_launcher(changed, arena, (kp_launcher){suite, .program = holders->items[i]});
}

void launchers_add(kp_changed_kernel *changed, kp_arena *arena, const inspected_suite *suite,
                   const suite_kernels *kernels, const kp_launch_list launches[KP_SIDES])
{
    const char *name = suite->written[KP_HEAD]->name;
    size_t known = changed->launchers.count;
    for (int side = KP_HEAD; side >= KP_BASE; side--) {
        for (size_t i = 0; i < launches[side].count; i++) {
            const kp_launch *launch = &launches[side].items[i];
            if (kp_glob_match(launch->kernels, kp_changed_kernel_subject(changed)->name) &&
                applies(launch, suite))
                add_launcher(changed, arena,
                             (kp_launcher){name, launch->group, .pattern = launch->benchmarks});
        }
    }
    if (changed->launchers.count == known && kp_suite_only_inspects(suite->written[KP_HEAD]))
        add_programs(changed, arena, name, kernels);
}
