#include "server/service/baseline.h"

#include "core/stats/unpaired.h"
#include "server/store/projects.h"
#include "server/store/repository.h"
#include "server/store/results.h"
#include "server/store/values.h"

/* Paired jobs measure a branch's commits many times over, and history takes one run of each. */
enum { RUNS_READ_FOR_HISTORY = 10 * KP_MOST_HISTORY, MOST_PARTIAL_ANCESTORS = 50 };

typedef struct {
    lineage in;
    const stored_run *head;
    run_list runs_of_head;
} search;

static const stored_run *on_testbed(const run_list *runs, const char *testbed)
{
    for (size_t i = 0; i < runs->count; i++)
        if (kp_equal(runs->items[i].testbed, testbed) && runs->items[i].has_results)
            return &runs->items[i];
    return NULL;
}

/* Testbeds are crossed only between commits that share none. `branch` may be NULL for any. */
static kp_status run_at(const stored_run **out, const search *s, const char *sha,
                        const char *branch, kp_error *err)
{
    run_list runs;
    KP_TRY(store_runs_of_commit(&runs, s->in.txn, s->in.project_id, sha, err));
    bool on_branch = !branch, shares_a_testbed = false;
    for (size_t i = 0; i < runs.count; i++) {
        on_branch |= kp_equal(runs.items[i].branch, branch);
        shares_a_testbed |=
            runs.items[i].has_results && on_testbed(&s->runs_of_head, runs.items[i].testbed);
    }
    *out = on_branch ? on_testbed(&runs, s->head->testbed) : NULL;
    if (on_branch && !shares_a_testbed && runs.count && runs.items[0].has_results)
        *out = runs.items;
    return KP_OK;
}

/* The nearest run at or before `sha`, leaving out the first `skip` commits. */
static kp_status nearest_run(const stored_run **out, const search *s, const char *sha, size_t skip,
                             const char *branch, kp_error *err)
{
    ancestors line = lineage_ancestors(s->in, sha);
    for (size_t i = skip; !*out; i++) {
        KP_TRY(ancestors_at(&sha, &line, i, err));
        if (!sha)
            break;
        KP_TRY(run_at(out, s, sha, branch, err));
    }
    return KP_OK;
}

/* For commits whose ancestry nobody sent. On the head's own branch, only earlier runs count. */
static kp_status latest_run(const stored_run **out, const search *s, const char *branch,
                            kp_error *err)
{
    run_list runs;
    branch_window window = {s->in.project_id, branch, .limit = RUNS_READ_FOR_HISTORY,
                            .up_to = kp_equal(branch, s->head->branch) ? s->head : NULL};
    KP_TRY(store_runs_of_branch(&runs, s->in.txn, window, err));
    for (size_t i = 0; !*out && i < runs.count; i++)
        if (!kp_equal(runs.items[i].sha, s->head->sha))
            KP_TRY(run_at(out, s, runs.items[i].sha, NULL, err));
    return KP_OK;
}

/* A branch is held against the default branch and not against its own last commit, or a push that
 * changes nothing would turn a slow change green. `*wanted` is set if a commit is called for. */
static kp_status find_base(const stored_run **out, const char **wanted, const search *s,
                           const kp_commit *head, kp_error *err)
{
    const char *main_branch, *parent = head->parents.count ? head->parents.items[0] : NULL;
    bool asked_for = *wanted;
    KP_TRY(store_project_default_branch(&main_branch, s->in.txn, s->in.project_id, err));
    bool on_main = !s->head->branch || kp_equal(s->head->branch, main_branch);
    if (!*wanted)
        *wanted = s->head->base ? s->head->base : on_main ? parent : NULL;

    *out = NULL;
    if (*wanted)
        KP_TRY(nearest_run(out, s, *wanted, 0, NULL, err));
    if (!*out)
        KP_TRY(nearest_run(out, s, head->sha, 1, main_branch, err));
    if (!*out && !asked_for)
        KP_TRY(latest_run(out, s, main_branch, err));
    if (!*out && !*wanted && parent)
        KP_TRY(nearest_run(out, s, *wanted = parent, 0, NULL, err));
    if (!*out && !asked_for && !on_main && !s->head->pull)
        KP_TRY(latest_run(out, s, s->head->branch, err));
    return KP_OK;
}

static kp_map index_results(kp_arena *arena, const kp_results *results)
{
    kp_map by_key = {0};
    for (size_t i = 0; i < results->benchmarks.count; i++)
        kp_map_put(&by_key, arena, kp_result_key(arena, &results->benchmarks.items[i]),
                   &results->benchmarks.items[i]);
    return by_key;
}

/* Takes what a partial base lacks from its nearest ancestors, up to the first complete run. */
static kp_status complete_base(kp_run *base, lineage in, const stored_run *run, kp_error *err)
{
    if (!run->partial)
        return KP_OK;
    ancestors line = lineage_ancestors(in, run->sha);
    kp_map known = index_results(in.arena, &base->results); /* Only its keys are used. */
    for (size_t i = 1, used = 0; used < MOST_PARTIAL_ANCESTORS; i++) {
        const char *sha;
        run_list runs;
        kp_results older = {0};
        KP_TRY(ancestors_at(&sha, &line, i, err));
        if (!sha)
            break;
        KP_TRY(store_runs_of_commit(&runs, in.txn, in.project_id, sha, err));
        const stored_run *donor = on_testbed(&runs, run->testbed);
        if (!donor)
            continue;
        KP_TRY(store_results_load(&older, in.txn, donor->id, false, err));
        for (size_t j = 0; j < older.benchmarks.count; j++) {
            kp_result *result = &older.benchmarks.items[j];
            const char *key = kp_result_key(in.arena, result);
            if (kp_map_get(&known, key))
                continue;
            kp_map_put(&known, in.arena, key, result);
            result->commit = donor->sha;
            *KP_PUSH(in.arena, &base->results.benchmarks) = *result;
        }
        used = donor->partial ? used + 1 : MOST_PARTIAL_ANCESTORS;
    }
    return KP_OK;
}

static kp_status add_history(kp_run *base, lineage in, const stored_run *run, kp_error *err)
{
    run_list runs = {0};
    KP_LIST(int64_t) chosen = {0};
    branch_window window = {in.project_id, run->branch, run->testbed, run,
                            .limit = RUNS_READ_FOR_HISTORY};
    if (run->branch)
        KP_TRY(store_runs_of_branch(&runs, in.txn, window, err));
    kp_map seen = {0};
    for (size_t i = 0; i < runs.count && chosen.count < KP_MOST_HISTORY; i++) {
        if (!kp_map_get(&seen, runs.items[i].sha))
            *KP_PUSH(in.arena, &chosen) = runs.items[i].id;
        kp_map_put(&seen, in.arena, runs.items[i].sha, &runs);
    }
    return store_results_add_history(&base->results, in.txn, chosen.items, chosen.count, err);
}

static kp_status add_base(kp_measurement *out, lineage in, const stored_run *base,
                          const char *wanted, kp_error *err)
{
    KP_TRY(store_run_load(&out->runs[KP_BASE], in.txn, base->id, false, err));
    KP_TRY(complete_base(&out->runs[KP_BASE], in, base, err));
    KP_TRY(add_history(&out->runs[KP_BASE], in, base, err));
    if (!kp_equal(base->testbed, out->testbed))
        out->base_testbed = base->testbed;
    if (wanted && !kp_equal(wanted, base->sha)) {
        kp_warning *warning = kp_warn(
            &out->warnings, in.arena, "base_fallback",
            "The base %.7s has no results, so %.7s was used. The report may show changes that came "
            "between the two.",
            wanted, base->sha);
        warning->wanted = wanted;
        warning->used = base->sha;
    }
    return KP_OK;
}

kp_status baseline_compare(kp_measurement *out, lineage in, const stored_run *head,
                           const char *wanted, kp_error *err)
{
    *out = (kp_measurement){.evidence = KP_UNPAIRED_STORED, .testbed = head->testbed};
    search s = {.in = in, .head = head};
    const stored_run *base;
    KP_TRY(store_run_load(&out->runs[KP_HEAD], in.txn, head->id, false, err));
    KP_TRY(store_runs_of_commit(&s.runs_of_head, in.txn, in.project_id, head->sha, err));
    KP_TRY(find_base(&base, &wanted, &s, &out->runs[KP_HEAD].commit, err));
    if (base)
        KP_TRY(add_base(out, in, base, wanted, err));

    if (wanted)
        KP_TRY(store_commit_config(&out->config, in.txn, in.project_id, wanted, err));
    if (base && !out->config)
        KP_TRY(store_commit_config(&out->config, in.txn, in.project_id, base->sha, err));
    if (!out->config)
        out->config = "";
    return KP_OK;
}
