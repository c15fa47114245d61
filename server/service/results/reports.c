#include "server/service/results/reports.h"

#include "core/config/config.h"
#include "server/service/results/baseline.h"
#include "server/store/acknowledgements.h"
#include "server/store/measurements.h"
#include "server/store/projects.h"
#include "server/store/pulls.h"
#include "server/store/repository.h"

#include <inttypes.h>
#include <string.h>

typedef KP_LIST(kp_measurement) section_list;

kp_status report_scope(const char **out, lineage in, const char *head_sha, kp_error *err)
{
    run_list runs;
    const char *main_branch;
    KP_TRY(store_runs_of_commit(&runs, in.txn, in.project_id, head_sha, err));
    KP_TRY(store_project_default_branch(&main_branch, in.txn, in.project_id, err));
    *out = kp_sprintf(in.arena, "commit/%s", head_sha);
    for (size_t i = 0; i < runs.count; i++) {
        const stored_run *run = &runs.items[i];
        if (run->pull) {
            *out = kp_sprintf(in.arena, "pull/%" PRId64, run->pull);
            break;
        }
        if (run->branch && !kp_equal(run->branch, main_branch))
            *out = kp_sprintf(in.arena, "branch/%s", run->branch);
    }
    return KP_OK;
}

static kp_status warn_of_force_push(kp_measurement *section, lineage in, kp_side side,
                                    kp_error *err)
{
    const kp_run *run = &section->runs[side];
    run_list runs = {0};
    if (run->commit.sha)
        KP_TRY(store_runs_of_commit(&runs, in.txn, in.project_id, run->commit.sha, err));
    for (size_t i = 0; i < runs.count; i++) {
        if (!runs.items[i].force_pushed || !kp_equal(runs.items[i].branch, run->branch))
            continue;
        kp_warn(&section->warnings, in.arena, "force_pushed",
                "The %s, %.7s, was force-pushed away from %s, and is no part of its history.",
                kp_side_names[side], run->commit.sha, run->branch);
        break;
    }
    return KP_OK;
}

/* What was accepted in a pull request holds for the push that merges it. */
static kp_status find_acknowledgements(kp_acknowledgements *out, lineage in,
                                       const kp_measurement *first, kp_error *err)
{
    const char *scope, *main_branch;
    KP_TRY(report_scope(&scope, in, first->runs[KP_HEAD].commit.sha, err));
    KP_TRY(store_project_default_branch(&main_branch, in.txn, in.project_id, err));
    bool is_push = kp_equal(first->runs[KP_BASE].branch, main_branch) &&
                   kp_equal(first->runs[KP_HEAD].branch, main_branch);
    kp_strings pushed = {0};
    for (size_t i = 0; is_push && i < first->commits.count; i++)
        *KP_PUSH(in.arena, &pushed) = first->commits.items[i].sha;
    acknowledgement_place place = {scope, first->runs[KP_HEAD].commit.sha};
    return store_acknowledgements_in(out, in.txn, in.project_id, place, &pushed, err);
}

/* A run of some benchmarks can fail a head, but cannot pass it. */
static void note_if_partly_measured(const section_list *sections, kp_arena *arena)
{
    for (size_t i = 0; i < sections->count; i++)
        if (!sections->items[i].filter)
            return;
    *KP_PUSH(arena, &sections->items[0].shortfalls) =
        (kp_shortfall){KP_CAUSE_PARTLY_MEASURED, .testbed = sections->items[0].testbed};
}

/* The first section names the report's base, and gives its list of commits. */
static void put_one_with_a_base_first(const section_list *sections)
{
    for (size_t i = 0; i < sections->count; i++) {
        kp_measurement section = sections->items[i];
        if (!kp_run_exists(&section.runs[KP_BASE]))
            continue;
        memmove(sections->items + 1, sections->items, i * sizeof section);
        sections->items[0] = section;
        return;
    }
}

/* Adds what the server knows beyond the results, and judges. */
static kp_status judge(kp_report *out, lineage in, const section_list *sections, kp_error *err)
{
    put_one_with_a_base_first(sections);
    kp_measurement *first = sections->items;
    const char *head = first->runs[KP_HEAD].commit.sha;
    kp_acknowledgements acknowledged;
    KP_TRY(lineage_between(&first->commits, in, first->runs[KP_BASE].commit.sha, head, err));
    KP_TRY(find_acknowledgements(&acknowledged, in, first, err));
    for (size_t i = 0; i < sections->count; i++) {
        sections->items[i].acknowledgements = acknowledged;
        KP_TRY(kp_policy_read(&sections->items[i].policy, in.arena,
                              kp_str_of(sections->items[i].config), err));
        for (kp_side side = 0; side < KP_SIDES; side++)
            KP_TRY(warn_of_force_push(&sections->items[i], in, side, err));
    }
    kp_report_join(out, in.arena, sections->items, sections->count);
    return KP_OK;
}

static kp_status add_paired(section_list *sections, lineage in, int64_t job_id, kp_error *err)
{
    return store_measurement_load(KP_PUSH(in.arena, sections), in.txn, job_id, false, err);
}

/* A backfill measures one commit at a time, so its results are held against the parent's. */
static kp_status add_job(section_list *sections, lineage in, int64_t job_id, kp_error *err)
{
    job record;
    KP_TRY(store_job_get(&record, in.txn, job_id, err));
    KP_TRY(add_paired(sections, in, job_id, err));
    kp_measurement *section = &sections->items[sections->count - 1], unpaired;
    if (record.spec.kind != KP_JOB_SINGLE)
        return KP_OK;
    int64_t run_ids[KP_SIDES];
    stored_run head;
    KP_TRY(store_measurement_runs(run_ids, in.txn, job_id, err));
    KP_TRY(store_run_get(&head, in.txn, run_ids[KP_HEAD], err));
    KP_TRY(baseline_compare(&unpaired, in, &head, NULL, err));
    if (!head.has_results || !kp_run_exists(&unpaired.runs[KP_BASE]))
        return KP_OK;
    for (size_t i = 0; i < section->warnings.count; i++)
        *KP_PUSH(in.arena, &unpaired.warnings) = section->warnings.items[i];
    unpaired.job_id = job_id;
    unpaired.config = *unpaired.config ? unpaired.config : section->config;
    *section = unpaired;
    return KP_OK;
}

/* Pairs replace unpaired evidence for the benchmarks that they cover. */
static void drop_covered(kp_measurement *unpaired, kp_arena *arena, const kp_measurement *paired)
{
    kp_id_map covered = {0};
    for (kp_side side = 0; side < KP_SIDES; side++)
        for (size_t i = 0; i < paired->runs[side].results.benchmarks.count; i++) {
            kp_result *result = &paired->runs[side].results.benchmarks.items[i];
            if (result->unaffected != KP_UNGUARDED)
                kp_id_map_put(&covered, arena, result->id, result);
        }
    for (kp_side side = 0; side < KP_SIDES; side++) {
        kp_results *results = &unpaired->runs[side].results;
        size_t kept = 0;
        for (size_t i = 0; i < results->benchmarks.count; i++)
            if (!kp_id_map_get(&covered, results->benchmarks.items[i].id))
                results->benchmarks.items[kept++] = results->benchmarks.items[i];
        results->benchmarks.count = kept;
    }
}

static bool is_first_of_its_testbed(const run_list *runs, size_t index)
{
    for (size_t i = 0; i < index; i++)
        if (kp_equal(runs->items[i].testbed, runs->items[index].testbed))
            return false;
    return true;
}

/* Adds the uploads. With nothing else to show, a run from some other job will do too. */
static kp_status add_unpaired(section_list *sections, lineage in, const run_list *runs,
                              const char *base_sha, bool uploads_only, kp_error *err)
{
    size_t paired_count = sections->count;
    for (size_t i = 0; i < runs->count; i++) {
        if (uploads_only ? !runs->items[i].uploaded : !is_first_of_its_testbed(runs, i))
            continue;
        kp_measurement unpaired;
        KP_TRY(baseline_compare(&unpaired, in, &runs->items[i], base_sha, err));
        for (size_t j = 0; j < paired_count; j++)
            if (kp_equal(sections->items[j].testbed, unpaired.testbed))
                drop_covered(&unpaired, in.arena, &sections->items[j]);
        if (paired_count == 0 || unpaired.runs[KP_HEAD].results.benchmarks.count)
            *KP_PUSH(in.arena, sections) = unpaired;
    }
    return KP_OK;
}

kp_status report_of_job_in(kp_report *out, lineage in, int64_t job_id, kp_error *err)
{
    section_list sections = {0};
    KP_TRY(add_job(&sections, in, job_id, err));
    return judge(out, in, &sections, err);
}

kp_status report_of_job_alone_in(kp_report *out, lineage in, int64_t job_id, kp_error *err)
{
    section_list sections = {0};
    KP_TRY(add_paired(&sections, in, job_id, err));
    return judge(out, in, &sections, err);
}

static kp_status add_jobs(section_list *sections, lineage in, const run_list *runs,
                          measurement_search search, kp_error *err)
{
    kp_strings parents;
    KP_TRY(store_commit_parents(&parents, in.txn, in.project_id, search.head_sha, err));
    search.parent_sha = parents.count ? parents.items[0] : NULL;
    for (size_t i = 0; i < runs->count; i++) {
        int64_t job_id = 0;
        search.testbed = runs->items[i].testbed;
        if (is_first_of_its_testbed(runs, i))
            KP_TRY(store_measurement_find(&job_id, in.txn, search, err));
        if (job_id)
            KP_TRY(add_job(sections, in, job_id, err));
    }
    return KP_OK;
}

static bool is_on_branch(const run_list *runs, const char *branch)
{
    for (size_t i = 0; i < runs->count; i++)
        if (kp_equal(runs->items[i].branch, branch))
            return true;
    return false;
}

kp_status report_of_commits_in(kp_report *out, lineage in, const char *base, const char *head,
                               kp_error *err)
{
    measurement_search search = {.project_id = in.project_id, .base_branch = base};
    run_list runs;
    KP_TRY(store_commit_resolve(&search.head_sha, in.txn, in.project_id, head, err));
    KP_TRY(store_runs_of_commit(&runs, in.txn, in.project_id, search.head_sha, err));
    if (runs.count == 0)
        return kp_fail(err, KP_NOT_FOUND, "%.12s has no results yet", search.head_sha);
    /* A pull request's base branch is known by name even if no push has shown its tip. */
    kp_error why_unknown;
    kp_status base_known =
        base ? store_commit_resolve(&search.base_sha, in.txn, in.project_id, base, &why_unknown)
             : KP_OK;

    section_list sections = {0};
    KP_TRY(store_project_default_branch(&search.default_branch, in.txn, in.project_id, err));
    KP_TRY(add_jobs(&sections, in, &runs, search, err));
    if (base_known != KP_OK && (base_known != KP_NOT_FOUND || sections.count == 0))
        return kp_fail(err, base_known, "%s", why_unknown.message);
    KP_TRY(add_unpaired(&sections, in, &runs, search.base_sha, true, err));
    /* Off the default branch, a commit with no verdict of its own has whichever it was given. */
    search.takes_any_base = true;
    if (sections.count == 0 && !base && !is_on_branch(&runs, search.default_branch))
        KP_TRY(add_jobs(&sections, in, &runs, search, err));
    if (sections.count == 0)
        KP_TRY(add_unpaired(&sections, in, &runs, search.base_sha, false, err));
    note_if_partly_measured(&sections, in.arena);
    return judge(out, in, &sections, err);
}

/* A later run of some benchmarks replaces their rows, and leaves the verdict on the others. */
static kp_status add_uncovered(section_list *sections, lineage in, int64_t job_id, kp_error *err)
{
    KP_TRY(add_paired(sections, in, job_id, err));
    kp_measurement *older = &sections->items[sections->count - 1];
    kp_run *head = &older->runs[KP_HEAD];
    size_t rows_before = head->results.benchmarks.count;
    for (kp_measurement *newer = sections->items; newer < older; newer++)
        if (kp_equal(newer->testbed, older->testbed) && !newer->runs[KP_BASE].error)
            drop_covered(older, in.arena, newer);
    head->partial |= head->results.benchmarks.count < rows_before;
    sections->count -= rows_before && older->runs[KP_BASE].results.benchmarks.count == 0 &&
                       head->results.benchmarks.count == 0;
    return KP_OK;
}

static void note_missing_job(kp_measurement *section, kp_arena *arena, const job *missing)
{
    *KP_PUSH(arena, &section->shortfalls) =
        (kp_shortfall){KP_CAUSE_JOB_MISSING, .testbed = missing->testbed};
    kp_warn(&section->warnings, arena, "job_incomplete",
            "Job %" PRId64 ", for %s, gave no results, as its state is %s: %s", missing->id,
            missing->testbed ? missing->testbed : "any testbed", job_state_names[missing->state],
            missing->reason);
}

kp_status report_of_jobs_in(kp_report *out, job *instead, lineage in, const job_list *jobs,
                            const char *head_sha, kp_error *err)
{
    run_list runs;
    section_list sections = {0};
    bool has_whole_job = false;
    *instead = (job){0};
    for (size_t i = 0; i < jobs->count; i++) {
        has_whole_job |= !jobs->items[i].spec.filter;
        if (jobs->items[i].state == JOB_QUEUED || jobs->items[i].state == JOB_RUNNING) {
            *instead = jobs->items[i];
            return KP_OK;
        }
        if (jobs->items[i].state == JOB_DONE)
            KP_TRY(add_uncovered(&sections, in, jobs->items[i].id, err));
    }
    KP_TRY(store_runs_of_commit(&runs, in.txn, in.project_id, head_sha, err));
    KP_TRY(add_unpaired(&sections, in, &runs, NULL, true, err));

    for (size_t i = 0; i < jobs->count; i++) {
        const job *member = &jobs->items[i];
        if (sections.count == 0) {
            *instead = *member;
            return KP_OK;
        }
        if (member->state != JOB_DONE && job_is_needed(member))
            note_missing_job(&sections.items[0], in.arena, member);
    }
    if (sections.count == 0)
        return kp_fail(err, KP_NOT_FOUND, "%.7s has no job and no results", head_sha);
    if (!has_whole_job)
        note_if_partly_measured(&sections, in.arena);
    return judge(out, in, &sections, err);
}

kp_status report_of_pull_in(kp_report *out, job *instead, lineage in, int64_t number, kp_error *err)
{
    pull_request pull;
    job_list jobs;
    KP_TRY(store_pull_get(&pull, in.txn, in.project_id, number, err));
    KP_TRY(store_job_of_pull(&jobs, in.txn, &pull, err));
    kp_status status = report_of_jobs_in(out, instead, in, &jobs, pull.head, err);
    return status == KP_OK ? KP_OK : kp_context(err, status, "pull request %" PRId64, number);
}

kp_status results_of_job(kp_results *out, const service_call *call, int64_t job_id, kp_side side,
                         kp_error *err)
{
    store_txn *txn;
    kp_measurement measurement = {0};
    KP_TRY(service_read(&txn, call, err));
    KP_TRY(store_end(txn, store_measurement_load(&measurement, txn, job_id, true, err), err));
    *out = measurement.runs[side].results;
    return KP_OK;
}
