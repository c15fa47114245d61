#include "runner/explain/kernel_changes.h"

#include "runner/explain/inspection.h"

#include <stdlib.h>
#include <string.h>

/* A template's name can run to many kilobytes. */
enum { KEPT_NAME_BYTES = 2048 };

typedef struct {
    kp_changed_kernel changed;
    bool foreign;       /* It is not for the job's GPU. */
    size_t rank, order; /* In its suite, and among all. */
} candidate;

typedef struct {
    kp_arena *scratch;
    const char *own_arch; /* May be NULL. */
    /* Suites may share a library, whose kernels count once. */
    kp_map kernels, changes;
    KP_LIST(candidate *) found;
} comparison;

static kp_launch_list launches_of(kp_arena *arena, const suite_ledger *suite, const job_side *side)
{
    const kp_launch_list *lists[] = {&suite->launches[side->side], &side->config.launches};
    kp_launch_list all = {0};
    for (size_t i = 0; i < KP_COUNT(lists); i++)
        for (size_t j = 0; j < lists[i]->count; j++)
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

/* What only the other side declares holds here too, so that adding a declaration is no change. */
static void set_block_sizes(kp_kernels *kernels, const kp_launch_list *own,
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
            kp_equal(known->pattern, added.pattern))
            return;
    }
    if (changed->launchers.count < KP_MOST_LAUNCHERS)
        *KP_PUSH(arena, &changed->launchers) = added;
}

/* A pattern of kernelpace.yml is about all suites, and may fit nothing in this one. */
static bool applies(const kp_launch *launch, const suite_ledger *suite)
{
    for (size_t i = 0; launch->benchmarks && i < suite->entries.count; i++) {
        const kp_result *benchmark = &suite->entries.items[i]->sides[KP_HEAD];
        if (kp_pattern_matches(launch->benchmarks, benchmark->id))
            return true;
    }
    return launch->group;
}

static void add_launchers(kp_changed_kernel *changed, kp_arena *arena, const suite_ledger *suite,
                          const kp_launch_list *launches)
{
    for (size_t i = 0; i < launches->count; i++) {
        const kp_launch *launch = &launches->items[i];
        if (kp_glob_match(launch->kernels, kp_changed_kernel_subject(changed)->name) &&
            applies(launch, suite))
            add_launcher(changed, arena,
                         (kp_launcher){suite->name, launch->group, launch->benchmarks});
    }
}

static const char *identity(kp_arena *arena, const kp_kernel *kernel)
{
    return kernel ? kp_sprintf(arena, "%s %s %s", kernel->arch, kernel->symbol, kernel->hash) : "";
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

static void compare_suite(comparison *all, const suite_ledger *suite, suite_kernels *kernels,
                          const job_side sides[KP_SIDES])
{
    kp_launch_list launches[KP_SIDES];
    for (kp_side side = 0; side < KP_SIDES; side++)
        launches[side] = launches_of(all->scratch, suite, &sides[side]);
    for (kp_side side = 0; side < KP_SIDES; side++)
        set_block_sizes(&kernels->sides[side], &launches[side], &launches[kp_other(side)]);

    const kp_kernels *head = &kernels->sides[KP_HEAD];
    kp_kernel_changes changes = kp_kernels_compare(all->scratch, &kernels->sides[KP_BASE], head);
    kp_map unmatched = {0};
    for (size_t i = 0; i < changes.count; i++) {
        kp_kernel_change change = changes.items[i];
        if (!kernels->whole && !(change.base && change.head)) {
            kp_map_put(&unmatched, all->scratch, identity(all->scratch, change.head), all);
            continue;
        }
        kp_changed_kernel *changed = &enter_change(all, change, i)->changed;
        count_kernel(all, kp_changed_kernel_subject(changed));
        for (int side = KP_HEAD; side >= KP_BASE; side--)
            add_launchers(changed, all->scratch, suite, &launches[side]);
    }
    for (size_t i = 0; i < head->count; i++)
        if (!kp_map_get(&unmatched, identity(all->scratch, &head->items[i])))
            count_kernel(all, &head->items[i]);
}

static int by_weight(const void *first, const void *second)
{
    const candidate *a = *(candidate *const *)first, *b = *(candidate *const *)second;
    if (a->foreign != b->foreign)
        return a->foreign - b->foreign;
    if (a->rank != b->rank)
        return a->rank < b->rank ? -1 : 1;
    return a->order < b->order ? -1 : 1;
}

static const char *keep_name(kp_arena *arena, const char *name)
{
    return kp_printable(arena, (kp_str){name, strnlen(name, KEPT_NAME_BYTES)}, false);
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
    return kept;
}

static void keep(kp_kernel_findings *out, kp_arena *arena, comparison *all)
{
    size_t changed = all->found.count;
    if (changed)
        qsort(all->found.items, changed, sizeof(candidate *), by_weight);
    *out = (kp_kernel_findings){
        .compared = (int64_t)(all->kernels.count > changed ? all->kernels.count : changed),
        .changed = (int64_t)changed};
    for (size_t i = 0; i < changed && i < KP_MOST_LISTED_KERNELS; i++) {
        const kp_changed_kernel *found = &all->found.items[i]->changed;
        kp_changed_kernel *kept = KP_PUSH(arena, &out->listed);
        kept->change.base = keep_kernel(arena, found->change.base);
        kept->change.head = keep_kernel(arena, found->change.head);
        for (size_t j = 0; j < found->launchers.count; j++)
            *KP_PUSH(arena, &kept->launchers) = found->launchers.items[j];
    }
}

static const char *arch_of_gpu(kp_arena *arena, const kp_run *run)
{
    const char *version = kp_properties_get(&run->results.environment, "gpu.compute_capability");
    const char *dot = version ? strchr(version, '.') : NULL;
    return dot ? kp_sprintf(arena, "sm_%.*s%s", (int)(dot - version), version, dot + 1) : NULL;
}

void kernel_changes_find(kp_measurement *out, const scheduler *s, const job_side sides[KP_SIDES])
{
    kp_arena scratch = {0};
    inspector reader = {.arena = &scratch};
    comparison all = {.scratch = &scratch, .own_arch = arch_of_gpu(&scratch, &out->runs[KP_HEAD])};
    for (size_t i = 0; i < s->suites.count; i++) {
        const suite_ledger *suite = &s->suites.items[i];
        if (!suite->targets[KP_BASE].suite || !suite->targets[KP_HEAD].suite)
            continue;
        suite_kernels kernels = inspect_suite(&reader, suite, &out->warnings, s->arena);
        compare_suite(&all, suite, &kernels, sides);
    }
    keep(&out->kernels, s->arena, &all);
    kp_arena_free(&scratch);
}
