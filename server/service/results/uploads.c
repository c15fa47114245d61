#include "server/service/results/uploads.h"

#include "core/config/config.h"
#include "server/service/results/announcements.h"
#include "server/service/results/matrix.h"
#include "server/store/outbox.h"
#include "server/store/projects.h"
#include "server/store/pulls.h"
#include "server/store/repository.h"
#include "server/store/results.h"
#include "server/store/runs.h"
#include "server/store/uploads.h"

#include <math.h>
#include <string.h>

/* A commit that we have never heard of can only be named in full. */
static kp_status resolve(const char **out, lineage in, const char *parameter, const char *name,
                         kp_error *err)
{
    *out = NULL;
    kp_status status = name ? store_commit_resolve(out, in.txn, in.project_id, name, err) : KP_OK;
    if (status == KP_NOT_FOUND)
        return kp_fail(err, KP_INVALID, "%s is \"%s\", which is not known; give a full commit id",
                       parameter, name);
    return status;
}

/* Shards that ran on different drivers must not pass for one environment. */
static void merge_environment(kp_properties *into, kp_arena *arena, const kp_properties *shard)
{
    for (size_t i = 0; i < shard->count; i++) {
        const char *value = shard->items[i].value,
                   *earlier = kp_properties_get(into, shard->items[i].key);
        if (earlier &&
            strstr(kp_sprintf(arena, " | %s | ", earlier), kp_sprintf(arena, " | %s | ", value)))
            continue;
        if (earlier)
            value = strcmp(earlier, value) < 0 ? kp_sprintf(arena, "%s | %s", earlier, value)
                                               : kp_sprintf(arena, "%s | %s", value, earlier);
        kp_properties_set(into, arena, shard->items[i].key, value);
    }
    kp_properties_sort(into);
}

/* A late upload for an older commit leaves the tip where it is. `tip` may be NULL. */
static kp_status is_newer(bool *out, lineage in, const stored_run *run, const char *tip,
                          kp_error *err)
{
    *out = true;
    if (!tip)
        return KP_OK;
    ancestors of_tip = lineage_ancestors(in, tip), of_run = lineage_ancestors(in, run->sha);
    bool descends, precedes;
    KP_TRY(ancestors_have(&descends, &of_run, tip, err));
    if (descends) {
        *out = !kp_equal(run->sha, tip);
        return KP_OK;
    }
    run_list runs;
    KP_TRY(ancestors_have(&precedes, &of_tip, run->sha, err));
    KP_TRY(store_runs_of_commit(&runs, in.txn, in.project_id, tip, err));
    *out = !precedes && (runs.count == 0 || run->time_ms >= runs.items[0].time_ms);
    return KP_OK;
}

static kp_status move_tips(lineage in, const stored_run *run, const upload *given, kp_error *err)
{
    const char *tip;
    bool newer;
    if (run->branch) {
        KP_TRY(store_ref_get(&tip, in.txn, in.project_id, run->branch, err));
        KP_TRY(is_newer(&newer, in, run, tip, err));
        if (newer)
            KP_TRY(store_ref_set(in.txn, in.project_id, run->branch, run->sha, err));
        KP_TRY(lineage_review_branch(in, run->branch, err));
    }
    pull_request pull = {0};
    kp_status known =
        given->pull ? store_pull_get(&pull, in.txn, in.project_id, given->pull, err) : KP_OK;
    if (known != KP_OK && known != KP_NOT_FOUND)
        return known;
    /* Where there are webhooks, the forge says which head is the newest. */
    if (!given->pull || pull.base_branch || pull.job_id)
        return KP_OK;
    KP_TRY(is_newer(&newer, in, run, pull.head, err));
    pull.head = run->sha;
    return newer ? store_pull_save(in.txn, &pull, err) : KP_OK;
}

/* Gives the commit's uploaded run on the testbed, or a new one with the id 0. */
static kp_status find_run(stored_run *out, lineage in, const upload *given, int64_t now_ms,
                          kp_error *err)
{
    kp_commit commit = {0};
    const char *parent;
    KP_TRY(resolve(&commit.sha, in, "commit", given->commit, err));
    KP_TRY(resolve(&parent, in, "parent", given->parent, err));
    if (parent && !kp_equal(parent, commit.sha))
        *KP_PUSH(in.arena, &commit.parents) = parent;
    KP_TRY(store_commit_add(in.txn, in.project_id, &commit, err));
    KP_TRY(store_commit_get(&commit, in.txn, in.project_id, commit.sha, err));

    run_list runs;
    const char *testbed;
    KP_TRY(
        matrix_place(&testbed, in, commit.sha, given->testbed, &given->results->environment, err));
    KP_TRY(store_runs_of_commit(&runs, in.txn, in.project_id, commit.sha, err));
    *out = (stored_run){.project_id = in.project_id,
                        .sha = commit.sha,
                        .testbed = testbed,
                        .uploaded = true,
                        .partial = true,
                        .time_ms = commit.time_ms ? commit.time_ms : now_ms};
    for (size_t i = 0; i < runs.count; i++)
        if (runs.items[i].uploaded && kp_equal(runs.items[i].testbed, testbed))
            *out = runs.items[i];
    return KP_OK;
}

/* Gives the run what the upload says of it. `*moved` says whether it is new to its branch or pull.
 */
static kp_status place_run(bool *moved, stored_run *run, lineage in, const upload *given,
                           kp_error *err)
{
    const char *main_branch, *branch = given->branch, *base;
    KP_TRY(store_project_default_branch(&main_branch, in.txn, in.project_id, err));
    KP_TRY(resolve(&base, in, "base", given->base, err));
    /* A fork's "main" is not ours. */
    if (given->pull && (!branch || kp_equal(branch, main_branch)))
        branch = lineage_branch_of_pull(in.arena, given->pull);
    *moved = !run->id || (given->pull && !run->pull);
    /* A commit that reaches the default branch belongs to it from then on. */
    if (branch && !kp_equal(branch, run->branch) &&
        (!run->branch || kp_equal(branch, main_branch))) {
        *moved = true;
        run->branch = branch;
        run->force_pushed = false;
    }
    run->pull = given->pull ? given->pull : run->pull;
    run->base = base ? base : run->base;
    run->time_ms = given->time_ms ? given->time_ms : run->time_ms;
    run->partial &= given->partial;
    return KP_OK;
}

static void enter_suite(kp_results *results, kp_arena *arena, const char *suite)
{
    for (size_t i = 0; suite && i < results->benchmarks.count; i++)
        kp_id_enter_suite(&results->benchmarks.items[i].id, arena, suite);
}

static kp_status load_by_id(kp_id_map *out, lineage in, int64_t run_id, kp_error *err)
{
    kp_results there = {0};
    KP_TRY(store_results_load(&there, in.txn, run_id, false, err));
    *out = kp_results_by_id(in.arena, &there);
    return KP_OK;
}

/* A file that came before is a repeat only if no other has replaced its results since. */
static kp_status is_still_there(bool *out, lineage in, int64_t run_id, const kp_results *results,
                                kp_error *err)
{
    kp_id_map stored;
    KP_TRY(load_by_id(&stored, in, run_id, err));
    *out = true;
    for (size_t i = 0; *out && i < results->benchmarks.count; i++) {
        const kp_result *sent = &results->benchmarks.items[i];
        const kp_result *kept = kp_id_map_get(&stored, sent->id);
        *out = kept && kept->status == sent->status &&
               kp_equal(kept->figures.unit, sent->figures.unit) &&
               (kept->figures.value == sent->figures.value || isnan(sent->figures.value));
    }
    return KP_OK;
}

/* So that the history knows which way is better, as the reports do. */
static kp_status set_directions(kp_results *results, lineage in, const char *sha, kp_error *err)
{
    const char *text;
    kp_policy policy;
    KP_TRY(store_commit_config(&text, in.txn, in.project_id, sha, err));
    if (text && kp_policy_read(&policy, in.arena, kp_str_of(text), err) == KP_OK)
        kp_policy_set_directions(&policy, results);
    return KP_OK;
}

static kp_status would_replace(bool *out, lineage in, int64_t run_id, const upload *given,
                               kp_error *err)
{
    kp_id_map stored;
    KP_TRY(load_by_id(&stored, in, run_id, err));
    *out = false;
    for (size_t i = 0; !*out && i < given->results->benchmarks.count; i++) {
        kp_result result = given->results->benchmarks.items[i];
        if (given->suite)
            kp_id_enter_suite(&result.id, in.arena, given->suite);
        *out = kp_id_map_get(&stored, result.id) != NULL;
    }
    return KP_OK;
}

/* Whether the file's name becomes its suite. A name is treated as it was the first time, so that
 * benchmarks keep their history when a glob finds more files, or fewer. */
static kp_status keeps_apart(bool *out, lineage in, int64_t run_id, const upload *given,
                             kp_error *err)
{
    file_record known;
    KP_TRY(store_upload_file(&known, in.txn, in.project_id, run_id, given->file, err));
    *out = known.seen ? known.apart : given->several;
    if (*out || known.in_run || !known.run_has_others)
        return KP_OK;
    return would_replace(out, in, run_id, given, err);
}

static kp_status receive(upload_receipt *out, lineage in, const upload *given, int64_t now_ms,
                         kp_error *err)
{
    stored_run run;
    kp_properties environment;
    KP_TRY(find_run(&run, in, given, now_ms, err));
    upload_record record = {given->hash, given->file, false};
    if (given->file)
        KP_TRY(keeps_apart(&record.apart, in, run.id, given, err));
    enter_suite(given->results, in.arena, record.apart ? given->file : NULL);
    enter_suite(given->results, in.arena, given->suite);
    *out = (upload_receipt){run.sha, run.testbed, .repeated = false};
    kp_status status = run.id ? store_upload_add(in.txn, run.id, record, err) : KP_OK;
    KP_TRY(status == KP_CONFLICT ? is_still_there(&out->repeated, in, run.id, given->results, err)
                                 : status);
    if (out->repeated)
        return KP_OK;

    bool is_new = !run.id, moved;
    KP_TRY(place_run(&moved, &run, in, given, err));
    KP_TRY(store_run_environment(&environment, in.txn, run.id, err));
    merge_environment(&environment, in.arena, &given->results->environment);
    run.samples_ms = now_ms;
    KP_TRY(store_run_save(&run, in.txn, &environment, err));
    if (is_new)
        KP_TRY(store_upload_add(in.txn, run.id, record, err));
    KP_TRY(set_directions(given->results, in, run.sha, err));
    KP_TRY(store_results_add(in.txn, &run, given->results, err));
    if (moved)
        KP_TRY(move_tips(in, &run, given, err));
    KP_TRY(announcement_of_upload(in, &run, err));
    KP_TRY(store_outbox_add(in.txn, in.project_id, OUTBOX_STATUS, run.sha, err));
    return run.pull ? store_outbox_add_pull(in.txn, in.project_id, run.pull, err) : KP_OK;
}

kp_status upload_receive(upload_receipt *out, const service_call *call, const upload *given,
                         kp_error *err)
{
    store_txn *txn;
    KP_TRY(service_write(&txn, call, err));
    lineage in = lineage_of(txn, call->arena, given->project_id);
    return store_end(txn, receive(out, in, given, call->now_ms, err), err);
}

static kp_status describe(lineage in, const commit_description *given, kp_error *err)
{
    const char *sha = given->commit.sha;
    KP_TRY(store_commit_add(in.txn, in.project_id, &given->commit, err));
    KP_TRY(store_commit_set_config(in.txn, in.project_id, sha, given->config, err));
    for (size_t i = 0; i < given->ancestors.count; i++)
        KP_TRY(store_commit_add(in.txn, in.project_id, &given->ancestors.items[i], err));
    for (size_t i = 0; i < given->tags.count; i++)
        KP_TRY(store_ref_set(in.txn, in.project_id, given->tags.items[i], sha, err));

    /* The ancestry may show that a run which came before it replaced others. */
    run_list runs;
    KP_TRY(store_runs_of_commit(&runs, in.txn, in.project_id, sha, err));
    for (size_t i = 0; i < runs.count; i++)
        if (i == 0 || !kp_equal(runs.items[i].branch, runs.items[i - 1].branch))
            KP_TRY(lineage_review_branch(in, runs.items[i].branch, err));
    return KP_OK;
}

kp_status upload_describe_commit(const service_call *call, const commit_description *given,
                                 kp_error *err)
{
    kp_config checked;
    if (given->config)
        KP_TRY(kp_config_parse(&checked, call->arena, kp_str_of(given->config), err));
    store_txn *txn;
    KP_TRY(service_write(&txn, call, err));
    return store_end(txn, describe(lineage_of(txn, call->arena, given->project_id), given, err),
                     err);
}
