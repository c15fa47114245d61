#include "server/service/results/spared.h"

#include "server/store/measurements.h"
#include "server/store/results.h"

enum { MOST_STEPS_BACK = 200, MOST_RUNS_OF_A_COMMIT = 10 };

typedef struct {
    lineage in;
    const stored_run *start;
    kp_results *found; /* All that is no longer sought, with or without a value. */
    kp_results sought;
    const char *sha; /* The commit that the search has come to. */
} search;

static void add(kp_results *results, kp_arena *arena, const kp_result *result)
{
    *KP_PUSH(arena, &results->benchmarks) = *result;
}

static void keep_value(search *s, kp_result measured)
{
    measured.stored.commit = kp_equal(s->sha, s->start->sha) ? NULL : s->sha;
    add(s->found, s->in.arena, &measured);
}

/* Gives false if the donor names none of the suite's benchmarks. */
static bool take_suite(search *s, const kp_results *donor, const char *suite)
{
    bool has_any = false;
    for (size_t i = 0; i < donor->benchmarks.count; i++) {
        const kp_result *result = &donor->benchmarks.items[i];
        if (!kp_equal(result->id.suite, suite))
            continue;
        has_any = true;
        if (result->unaffected)
            add(&s->sought, s->in.arena, result);
        else if (result->status == KP_RESULT_OK)
            keep_value(s, *result);
    }
    return has_any;
}

/* A partial donor cannot tell which benchmarks a suite has. */
static void take_values(search *s, const kp_results *donor, bool partial)
{
    kp_id_map given = kp_results_by_id(s->in.arena, donor);
    kp_results wanted = s->sought;
    s->sought = (kp_results){0};
    for (size_t i = 0; i < wanted.benchmarks.count; i++) {
        const kp_result *result = &wanted.benchmarks.items[i];
        const kp_result *theirs = kp_id_map_get(&given, result->id);
        bool may_list_suite = kp_result_is_whole_suite(result) && !theirs && !partial;
        if (theirs && theirs->status == KP_RESULT_OK)
            keep_value(s, *theirs);
        else if (!may_list_suite || !take_suite(s, donor, result->id.suite))
            add(&s->sought, s->in.arena, result);
    }
}

/* A job that built nothing knows no compiler or library, but the values depend on them. */
static kp_status take_environment(search *s, int64_t run_id, kp_error *err)
{
    kp_properties theirs, *ours = &s->found->environment;
    KP_TRY(store_run_environment(&theirs, s->in.txn, run_id, err));
    for (size_t i = 0; i < theirs.count; i++)
        if (!kp_properties_get(ours, theirs.items[i].key))
            kp_properties_set(ours, s->in.arena, theirs.items[i].key, theirs.items[i].value);
    return KP_OK;
}

static kp_status search_commit(search *s, kp_error *err)
{
    run_list runs;
    KP_TRY(store_runs_of_commit(&runs, s->in.txn, s->in.project_id, s->sha, err));
    size_t read = 0;
    for (size_t i = 0; i < runs.count && s->sought.benchmarks.count; i++) {
        const stored_run *run = &runs.items[i];
        if (!run->has_results || !kp_equal(run->testbed, s->start->testbed))
            continue;
        if (++read > MOST_RUNS_OF_A_COMMIT)
            break;
        kp_results donor = {0};
        size_t found_before = s->found->benchmarks.count;
        KP_TRY(store_results_load(&donor, s->in.txn, run->id, false, err));
        take_values(s, &donor, run->partial);
        if (s->found->benchmarks.count > found_before)
            KP_TRY(take_environment(s, run->id, err));
    }
    return KP_OK;
}

static bool was_cleared(const kp_id_map *of_job, kp_arena *arena, kp_benchmark_id id)
{
    const kp_result *result = kp_id_map_get(of_job, id);
    if (!result)
        result = kp_id_map_get(of_job, kp_result_of_whole_suite(arena, id.suite).id);
    return result && result->unaffected && result->unaffected != KP_UNGUARDED;
}

/* Goes to the base of a job that spared benchmarks on this commit, and gives up on the others. */
static kp_status step_back(search *s, kp_error *err)
{
    sparing_step step;
    kp_results head = {0};
    KP_TRY(store_measurement_that_spared(&step, s->in.txn, s->in.project_id, s->sha,
                                         s->start->testbed, err));
    if (step.head_run_id)
        KP_TRY(store_results_load(&head, s->in.txn, step.head_run_id, false, err));
    take_values(s, &head, step.partial);

    kp_id_map of_job = kp_results_by_id(s->in.arena, &head);
    kp_results wanted = s->sought;
    s->sought = (kp_results){0};
    for (size_t i = 0; i < wanted.benchmarks.count; i++) {
        const kp_result *result = &wanted.benchmarks.items[i];
        add(was_cleared(&of_job, s->in.arena, result->id) ? &s->sought : s->found, s->in.arena,
            result);
    }
    s->sha = step.base_sha;
    return KP_OK;
}

kp_status spared_find_values(kp_results *results, lineage in, const stored_run *run, kp_error *err)
{
    if (!run->spared)
        return KP_OK;
    kp_results all = *results;
    *results = (kp_results){.environment = all.environment};
    search s = {in, run, results, .sha = run->sha};
    for (size_t i = 0; i < all.benchmarks.count; i++) {
        const kp_result *result = &all.benchmarks.items[i];
        add(result->unaffected ? &s.sought : results, in.arena, result);
    }
    for (size_t steps = 0; s.sought.benchmarks.count && steps < MOST_STEPS_BACK; steps++) {
        KP_TRY(search_commit(&s, err));
        if (s.sought.benchmarks.count)
            KP_TRY(step_back(&s, err));
    }
    for (size_t i = 0; i < s.sought.benchmarks.count; i++)
        add(results, in.arena, &s.sought.benchmarks.items[i]);
    return KP_OK;
}

static bool is_spared_suite(const kp_result *result)
{
    return result->unaffected && kp_result_is_whole_suite(result);
}

/* Gives false if `other` names none of the suite's benchmarks. */
static bool spell_out(kp_results *out, kp_arena *arena, const kp_result *whole,
                      const kp_id_map *own, const kp_results *other)
{
    bool has_any = false;
    for (size_t i = 0; i < other->benchmarks.count; i++) {
        const kp_result *theirs = &other->benchmarks.items[i];
        if (!kp_equal(theirs->id.suite, whole->id.suite) || kp_result_is_whole_suite(theirs))
            continue;
        has_any = true;
        if (kp_id_map_get(own, theirs->id))
            continue;
        kp_result named = *whole;
        named.id = theirs->id;
        named.figures.unit = theirs->figures.unit;
        named.stored.benchmark_id = theirs->stored.benchmark_id;
        add(out, arena, &named);
    }
    return has_any;
}

void spared_spell_out_suites(kp_measurement *unpaired, kp_arena *arena)
{
    for (kp_side side = 0; side < KP_SIDES; side++) {
        kp_results *results = &unpaired->runs[side].results;
        const kp_results *other = &unpaired->runs[kp_other(side)].results;
        bool has_spared_suite = false;
        for (size_t i = 0; i < results->benchmarks.count; i++)
            has_spared_suite |= is_spared_suite(&results->benchmarks.items[i]);
        if (!has_spared_suite)
            continue;
        kp_id_map own = kp_results_by_id(arena, results);
        kp_results spelt = {.environment = results->environment};
        for (size_t i = 0; i < results->benchmarks.count; i++) {
            const kp_result *result = &results->benchmarks.items[i];
            if (!is_spared_suite(result) || !spell_out(&spelt, arena, result, &own, other))
                add(&spelt, arena, result);
        }
        *results = spelt;
    }
}
