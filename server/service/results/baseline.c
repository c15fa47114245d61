#include "server/service/results/baseline.h"

#include "core/compare/environment.h"
#include "core/stats/unpaired.h"
#include "server/service/results/matrix.h"
#include "server/service/results/spared.h"
#include "server/store/projects.h"
#include "server/store/repository.h"
#include "server/store/results.h"
#include "server/store/values.h"

/* Paired jobs measure a branch's commits many times over, and history takes one run of each. */
enum { RUNS_READ_FOR_HISTORY = 10 * KP_MOST_HISTORY, MOST_PARTIAL_ANCESTORS = 50 };
/* How far back a value is sought that a whole run lacks. */
enum { MOST_DONORS = 5, MOST_COMMITS_TO_DONORS = 50 };

typedef struct {
    lineage in;
    const stored_run *head;
    run_list runs_of_head;
    bool crosses_cells; /* Another cell of the head's machine will do. */
} search;

static const stored_run *on_testbed(const run_list *runs, const char *testbed)
{
    for (size_t i = 0; i < runs->count; i++)
        if (kp_equal(runs->items[i].testbed, testbed) && runs->items[i].has_results)
            return &runs->items[i];
    return NULL;
}

/* Of `runs`, the one on the testbed of `wanted`, else in its cell of a matrix; else NULL. */
static kp_status find_partner(const stored_run **out, lineage in, const run_list *runs,
                              const stored_run *wanted, kp_error *err)
{
    *out = on_testbed(runs, wanted->testbed);
    for (size_t i = 0; !*out && i < runs->count; i++) {
        const stored_run *run = &runs->items[i];
        kp_properties theirs, ours;
        if (!run->has_results || !matrix_same_machine(run->testbed, wanted->testbed))
            continue;
        KP_TRY(store_run_environment(&theirs, in.txn, run->id, err));
        KP_TRY(store_run_environment(&ours, in.txn, wanted->id, err));
        *out = matrix_same_cell(in.arena, &theirs, &ours) ? run : NULL;
    }
    return KP_OK;
}

/* Of `runs`, the one whose environment differs least from the head's; NULL if none has results. */
static kp_status find_closest(const stored_run **out, const search *s, const run_list *runs,
                              kp_error *err)
{
    kp_properties theirs, ours;
    size_t fewest = SIZE_MAX;
    for (size_t i = 0; i < runs->count && runs->items[i].has_results; i++) {
        KP_TRY(store_run_environment(&theirs, s->in.txn, runs->items[i].id, err));
        KP_TRY(store_run_environment(&ours, s->in.txn, s->head->id, err));
        size_t count = kp_environment_differences(s->in.arena, &theirs, &ours).count;
        if (count < fewest) {
            fewest = count;
            *out = &runs->items[i];
        }
    }
    return KP_OK;
}

static run_list uploads_on_machine(kp_arena *arena, const run_list *runs, const char *testbed)
{
    run_list found = {0};
    for (size_t i = 0; i < runs->count; i++) {
        const stored_run *run = &runs->items[i];
        if (run->uploaded && run->has_results && matrix_same_machine(run->testbed, testbed))
            *KP_PUSH(arena, &found) = *run;
    }
    return found;
}

/* Testbeds are crossed only between commits that share none. `branch` may be NULL for any. */
static kp_status run_at(const stored_run **out, const search *s, const char *sha,
                        const char *branch, kp_error *err)
{
    run_list runs;
    KP_TRY(store_runs_of_commit(&runs, s->in.txn, s->in.project_id, sha, err));
    bool on_branch = !branch;
    for (size_t i = 0; i < runs.count; i++)
        on_branch |= kp_equal(runs.items[i].branch, branch);
    *out = NULL;
    if (on_branch)
        KP_TRY(find_partner(out, s->in, &runs, s->head, err));
    if (!on_branch || *out)
        return KP_OK;
    run_list cells = uploads_on_machine(s->in.arena, &runs, s->head->testbed);
    if (s->crosses_cells && cells.count)
        return find_closest(out, s, &cells, err);
    for (size_t i = 0; i < s->runs_of_head.count; i++) {
        const stored_run *shared = NULL;
        if (s->runs_of_head.items[i].has_results)
            KP_TRY(find_partner(&shared, s->in, &runs, &s->runs_of_head.items[i], err));
        if (shared)
            return KP_OK;
    }
    return find_closest(out, s, &runs, err);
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

/* The run of the ancestor at `index` on the testbed, with its results; NULL if there is none. */
static kp_status load_ancestor(const stored_run **out, kp_results *out_results, ancestors *line,
                               size_t index, const char *testbed, kp_error *err)
{
    const char *sha;
    run_list runs = {0};
    KP_TRY(ancestors_at(&sha, line, index, err));
    if (sha)
        KP_TRY(store_runs_of_commit(&runs, line->in.txn, line->in.project_id, sha, err));
    *out = on_testbed(&runs, testbed);
    return *out ? store_results_load(out_results, line->in.txn, (*out)->id, false, err) : KP_OK;
}

/* Takes what a partial base lacks from its nearest ancestors, up to the first complete run. */
static kp_status complete_base(kp_run *base, lineage in, const stored_run *run, kp_error *err)
{
    if (!run->partial)
        return KP_OK;
    ancestors line = lineage_ancestors(in, run->sha);
    kp_id_map known = kp_results_by_id(in.arena, &base->results); /* Only its keys are used. */
    for (size_t i = 1, used = 0; used < MOST_PARTIAL_ANCESTORS && i <= line.shas.count; i++) {
        const stored_run *donor;
        kp_results older = {0};
        KP_TRY(load_ancestor(&donor, &older, &line, i, run->testbed, err));
        if (!donor)
            continue;
        for (size_t j = 0; j < older.benchmarks.count; j++) {
            kp_result *result = &older.benchmarks.items[j];
            kp_benchmark_id id = result->id;
            if (kp_id_map_get(&known, id))
                continue;
            kp_id_map_put(&known, in.arena, id, result);
            result->stored.commit = donor->sha;
            *KP_PUSH(in.arena, &base->results.benchmarks) = *result;
        }
        used = donor->partial ? used + 1 : MOST_PARTIAL_ANCESTORS;
    }
    return KP_OK;
}

/* Puts the donor's value of each benchmark in `wanted` into the base, and takes it out of there. */
static void take_values(kp_results *base, kp_results *wanted, kp_arena *arena,
                        const kp_results *donor, const char *sha)
{
    kp_id_map given = kp_results_by_id(arena, donor), there = kp_results_by_id(arena, base);
    kp_results added = {0};
    size_t left = 0;
    for (size_t i = 0; i < wanted->benchmarks.count; i++) {
        kp_benchmark_id id = wanted->benchmarks.items[i].id;
        kp_result *found = kp_id_map_get(&given, id), *failed = kp_id_map_get(&there, id);
        if (!found || found->status != KP_RESULT_OK) {
            wanted->benchmarks.items[left++] = wanted->benchmarks.items[i];
            continue;
        }
        found->stored.commit = sha;
        *(failed ? failed : KP_PUSH(arena, &added.benchmarks)) = *found;
    }
    wanted->benchmarks.count = left;
    for (size_t i = 0; i < added.benchmarks.count; i++)
        *KP_PUSH(arena, &base->benchmarks) = added.benchmarks.items[i];
}

/* Where a benchmark failed on the base, or its shard never came, a slower head would pass as new.
 * So it is held against the nearest ancestor that has its value. */
static kp_status borrow_values(kp_measurement *out, lineage in, const stored_run *run,
                               kp_error *err)
{
    kp_results *base = &out->runs[KP_BASE].results, wanted = {0};
    const kp_results *head = &out->runs[KP_HEAD].results;
    kp_id_map known = kp_results_by_id(in.arena, base);
    for (size_t i = 0; i < head->benchmarks.count; i++) {
        const kp_result *result = &head->benchmarks.items[i];
        const kp_result *before = kp_id_map_get(&known, result->id);
        if (result->status == KP_RESULT_OK && (!before || before->status != KP_RESULT_OK))
            *KP_PUSH(in.arena, &wanted.benchmarks) = *result;
    }
    ancestors line = lineage_ancestors(in, run->sha);
    for (size_t i = 1, donors = 0;
         wanted.benchmarks.count && donors < MOST_DONORS && i <= MOST_COMMITS_TO_DONORS; i++) {
        const stored_run *donor;
        kp_results older = {0};
        KP_TRY(load_ancestor(&donor, &older, &line, i, run->testbed, err));
        if (donor)
            take_values(base, &wanted, in.arena, &older, donor->sha);
        donors += donor && !donor->spared;
    }
    return KP_OK;
}

/* Appends the runs of this cell from before the project had a matrix, which have no cell's name. */
static kp_status add_runs_before_matrix(run_list *runs, lineage in, branch_window window,
                                        kp_error *err)
{
    const stored_run *run = window.up_to;
    window.testbed = matrix_machine(in.arena, run->testbed);
    if (kp_equal(window.testbed, run->testbed) || runs->count >= KP_MOST_HISTORY)
        return KP_OK;
    run_list older;
    kp_properties ours, theirs;
    window.limit = KP_MOST_HISTORY;
    KP_TRY(store_runs_of_branch(&older, in.txn, window, err));
    KP_TRY(store_run_environment(&ours, in.txn, run->id, err));
    for (size_t i = 0; i < older.count; i++) {
        KP_TRY(store_run_environment(&theirs, in.txn, older.items[i].id, err));
        if (matrix_same_cell(in.arena, &ours, &theirs))
            *KP_PUSH(in.arena, runs) = older.items[i];
    }
    return KP_OK;
}

typedef struct {
    size_t place;
    bool has_gaps;
} commit_in_history;

/* Each commit's newest run, and its older ones for as long as the newer spared benchmarks. */
static placed_runs choose_for_history(size_t *commits, kp_arena *arena, const run_list *runs)
{
    placed_runs chosen = {0};
    kp_map seen = {0};
    for (size_t i = 0; i < runs->count; i++) {
        const stored_run *run = &runs->items[i];
        commit_in_history *commit = kp_map_get(&seen, run->sha);
        if (commit ? !commit->has_gaps : *commits == KP_MOST_HISTORY)
            continue;
        if (!commit) {
            kp_map_put(&seen, arena, run->sha, commit = KP_NEW(arena, commit_in_history, 1));
            commit->place = (*commits)++;
        }
        commit->has_gaps = run->spared;
        *KP_PUSH(arena, &chosen) = (placed_run){run->id, commit->place};
    }
    return chosen;
}

static kp_status add_history(kp_run *base, lineage in, const stored_run *run, kp_error *err)
{
    run_list runs = {0};
    branch_window window = {in.project_id, run->branch, run->testbed, run,
                            .limit = RUNS_READ_FOR_HISTORY};
    if (run->branch) {
        KP_TRY(store_runs_of_branch(&runs, in.txn, window, err));
        KP_TRY(add_runs_before_matrix(&runs, in, window, err));
    }
    size_t commits = 0;
    placed_runs chosen = choose_for_history(&commits, in.arena, &runs);
    return store_results_add_history(&base->results, in.txn, &chosen, commits, err);
}

static kp_status add_base(kp_measurement *out, lineage in, const stored_run *base,
                          const char *wanted, kp_error *err)
{
    KP_TRY(store_run_load(&out->runs[KP_BASE], in.txn, base->id, false, err));
    KP_TRY(spared_find_values(&out->runs[KP_BASE].results, in, base, err));
    KP_TRY(complete_base(&out->runs[KP_BASE], in, base, err));
    spared_spell_out_suites(out, in.arena);
    KP_TRY(borrow_values(out, in, base, err));
    KP_TRY(add_history(&out->runs[KP_BASE], in, base, err));
    if (!matrix_same_machine(base->testbed, out->testbed))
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

static kp_status note_missing_cells(kp_measurement *out, const search *s, const stored_run *base,
                                    kp_error *err)
{
    run_list runs;
    kp_arena *arena = s->in.arena;
    KP_TRY(store_runs_of_commit(&runs, s->in.txn, s->in.project_id, base->sha, err));
    bool has_fewer = uploads_on_machine(arena, &s->runs_of_head, out->testbed).count <
                     uploads_on_machine(arena, &runs, out->testbed).count;
    if (has_fewer && s->head->uploaded && !s->head->partial)
        *KP_PUSH(arena, &out->shortfalls) =
            (kp_shortfall){KP_CAUSE_MATRIX_JOB_MISSING, .testbed = out->testbed};
    return KP_OK;
}

kp_status baseline_compare(kp_measurement *out, lineage in, const stored_run *head,
                           const char *wanted, kp_error *err)
{
    *out = (kp_measurement){.evidence = KP_UNPAIRED_STORED, .testbed = head->testbed};
    search s = {.in = in, .head = head};
    const stored_run *base;
    KP_TRY(store_run_load(&out->runs[KP_HEAD], in.txn, head->id, false, err));
    KP_TRY(spared_find_values(&out->runs[KP_HEAD].results, in, head, err));
    KP_TRY(store_runs_of_commit(&s.runs_of_head, in.txn, in.project_id, head->sha, err));
    const char *asked_for = wanted;
    KP_TRY(find_base(&base, &wanted, &s, &out->runs[KP_HEAD].commit, err));
    /* A job of a matrix whose versions were bumped has no cell in any earlier commit. */
    s.crosses_cells =
        !base && uploads_on_machine(in.arena, &s.runs_of_head, head->testbed).count > 1;
    if (s.crosses_cells) {
        wanted = asked_for;
        KP_TRY(find_base(&base, &wanted, &s, &out->runs[KP_HEAD].commit, err));
    }
    if (base) {
        KP_TRY(add_base(out, in, base, wanted, err));
        KP_TRY(note_missing_cells(out, &s, base, err));
    }

    if (wanted)
        KP_TRY(store_commit_config(&out->config, in.txn, in.project_id, wanted, err));
    if (base && !out->config)
        KP_TRY(store_commit_config(&out->config, in.txn, in.project_id, base->sha, err));
    if (!out->config)
        out->config = "";
    return KP_OK;
}
