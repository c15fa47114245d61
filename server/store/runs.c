#include "server/store/runs.h"

#include "server/store/query.h"
#include "server/store/repository.h"
#include "server/store/results.h"

#include <inttypes.h>

#define COLUMNS                                                                                    \
    "id, project_id, sha, testbed, uploaded, branch, pull, base, partial, force_pushed, time_ms, " \
    "error, unavailable, spared, detached"

/* A base whose head did not build has no error, and no results either. */
#define SELECT_RUN                                                                 \
    "SELECT " COLUMNS                                                              \
    ", EXISTS (SELECT 1 FROM result WHERE run_id = run.id AND unaffected IS NULL)" \
    " AS has_results, version FROM run"

static void read_run(stored_run *out, query *q)
{
    out->id = query_int(q);
    out->project_id = query_int(q);
    out->sha = query_text(q);
    out->testbed = query_text(q);
    out->uploaded = query_int(q);
    out->branch = query_text(q);
    out->pull = query_int(q);
    out->base = query_text(q);
    out->partial = query_int(q);
    out->force_pushed = query_int(q);
    out->time_ms = query_int(q);
    out->error = query_text(q);
    out->unavailable = query_int(q);
    out->spared = query_int(q);
    out->detached = query_int(q);
    out->has_results = query_int(q);
}

static kp_status read_runs(run_list *out, query *q, kp_error *err)
{
    *out = (run_list){0};
    while (query_next(q))
        read_run(KP_PUSH(q->txn->arena, out), q);
    return query_finish(q, err);
}

kp_status store_run_save(stored_run *record, store_txn *txn, const kp_properties *environment,
                         kp_error *err)
{
    query q = query_start(
        txn, "INSERT INTO run (" COLUMNS ", environment, samples_ms) VALUES (:id, :project, :sha,"
             " :testbed, :uploaded, :branch, :pull, :base, :partial, :pushed, :time, :error,"
             " :unavailable, :spared, :detached, :environment, :samples)"
             " ON CONFLICT (id) DO UPDATE SET branch = :branch, pull = :pull, base = :base,"
             " partial = :partial, force_pushed = :pushed, time_ms = :time,"
             " detached = :detached, environment = :environment, samples_ms = :samples,"
             " version = version + 1 RETURNING id");
    query_bind_id(&q, ":id", record->id);
    query_bind_int(&q, ":project", record->project_id);
    query_bind_text(&q, ":sha", record->sha);
    query_bind_text(&q, ":testbed", record->testbed);
    query_bind_int(&q, ":uploaded", record->uploaded);
    query_bind_text(&q, ":branch", record->branch);
    query_bind_id(&q, ":pull", record->pull);
    query_bind_text(&q, ":base", record->base);
    query_bind_int(&q, ":partial", record->partial);
    query_bind_int(&q, ":pushed", record->force_pushed);
    query_bind_int(&q, ":time", record->time_ms);
    query_bind_text(&q, ":error", record->error);
    query_bind_int(&q, ":unavailable", record->unavailable);
    query_bind_int(&q, ":spared", record->spared);
    query_bind_int(&q, ":detached", record->detached);
    query_bind_int(&q, ":samples", record->samples_ms);
    query_bind_text(&q, ":environment", store_properties_text(txn->arena, environment));
    if (query_next(&q))
        record->id = query_int(&q);
    return query_finish(&q, err);
}

kp_status store_run_set_testbed(store_txn *txn, int64_t id, const char *testbed, kp_error *err)
{
    query q = query_start(txn, "UPDATE run SET testbed = :testbed WHERE id = :id");
    query_bind_int(&q, ":id", id);
    query_bind_text(&q, ":testbed", testbed);
    return query_finish(&q, err);
}

kp_status store_runs_last_arrival(int64_t *out_ms, store_txn *txn, int64_t project_id, int64_t pull,
                                  const char *sha, kp_error *err)
{
    query q = query_start(txn, "SELECT max(samples_ms) FROM run INDEXED BY run_by_commit"
                               " WHERE project_id = :project AND sha = :sha"
                               " AND coalesce(pull, :pull) = :pull");
    query_bind_int(&q, ":project", project_id);
    query_bind_text(&q, ":sha", sha);
    query_bind_int(&q, ":pull", pull);
    *out_ms = query_next(&q) ? query_int(&q) : 0;
    return query_finish(&q, err);
}

kp_status store_run_environment(kp_properties *out, store_txn *txn, int64_t id, kp_error *err)
{
    query q = query_start(txn, "SELECT environment FROM run WHERE id = :id");
    query_bind_int(&q, ":id", id);
    const char *text = query_next(&q) ? query_text(&q) : "{}";
    KP_TRY(query_finish(&q, err));
    return store_properties_parse(out, txn->arena, text, err);
}

kp_status store_run_get(stored_run *out, store_txn *txn, int64_t id, kp_error *err)
{
    query q = query_start(txn, SELECT_RUN " WHERE id = :id");
    query_bind_int(&q, ":id", id);
    *out = (stored_run){0};
    if (query_next(&q))
        read_run(out, &q);
    return query_finish_one(&q, err, "there is no run %" PRId64, id);
}

kp_status store_run_load(kp_run *out, store_txn *txn, int64_t id, bool with_samples, kp_error *err)
{
    stored_run record;
    KP_TRY(store_run_get(&record, txn, id, err));
    *out = (kp_run){.branch = record.branch,
                    .partial = record.partial,
                    .error = record.error,
                    .unavailable = record.unavailable};
    KP_TRY(store_commit_get(&out->commit, txn, record.project_id, record.sha, err));
    KP_TRY(store_run_environment(&out->results.environment, txn, id, err));
    return store_results_load(&out->results, txn, id, with_samples, err);
}

kp_status store_runs_of_commit(run_list *out, store_txn *txn, int64_t project_id, const char *sha,
                               kp_error *err)
{
    query q = query_start(txn, SELECT_RUN
                          " WHERE project_id = :project AND sha = :sha AND NOT detached"
                          " ORDER BY NOT has_results, NOT uploaded, partial, spared, id DESC");
    query_bind_int(&q, ":project", project_id);
    query_bind_text(&q, ":sha", sha);
    return read_runs(out, &q, err);
}

#define OF_BRANCH(testbed)                                                       \
    SELECT_RUN                                                                   \
    " WHERE project_id = :project AND branch = :branch AND " testbed             \
    " AND time_ms >= :from AND (time_ms, id) <= (:time, :id) AND NOT detached"   \
    " AND iif(:pushed, has_results OR spared, has_results AND NOT force_pushed)" \
    " ORDER BY time_ms DESC, id DESC LIMIT :limit"

kp_status store_runs_of_branch(run_list *out, store_txn *txn, branch_window window, kp_error *err)
{
    query q = query_start(txn, window.testbed ? OF_BRANCH("testbed = :testbed")
                                              : OF_BRANCH(":testbed IS NULL"));
    query_bind_int(&q, ":project", window.project_id);
    query_bind_text(&q, ":branch", window.branch);
    query_bind_text(&q, ":testbed", window.testbed);
    query_bind_int(&q, ":time", window.up_to ? window.up_to->time_ms : INT64_MAX);
    query_bind_int(&q, ":id", window.up_to ? window.up_to->id : INT64_MAX);
    query_bind_int(&q, ":from", window.from_ms ? window.from_ms : INT64_MIN);
    query_bind_int(&q, ":pushed", window.with_force_pushed);
    query_bind_int(&q, ":limit", window.limit);
    return read_runs(out, &q, err);
}

kp_status store_runs_set_force_pushed(store_txn *txn, int64_t project_id, const char *branch,
                                      const char *sha, bool pushed, kp_error *err)
{
    query q = query_start(txn, "UPDATE run INDEXED BY run_by_commit SET force_pushed = :pushed"
                               " WHERE project_id = :project AND sha = :sha AND branch = :branch"
                               " AND NOT detached");
    query_bind_int(&q, ":project", project_id);
    query_bind_text(&q, ":sha", sha);
    query_bind_text(&q, ":branch", branch);
    query_bind_int(&q, ":pushed", pushed);
    return query_finish(&q, err);
}
