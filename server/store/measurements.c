#include "server/store/measurements.h"

#include "server/store/kernels.h"
#include "server/store/query.h"
#include "server/store/repository.h"
#include "server/store/results.h"
#include "server/store/runs.h"

#include <inttypes.h>

static kp_status add_run(int64_t *out_id, store_txn *txn, const job *owner,
                         const kp_measurement *measurement, kp_side side, int64_t now_ms,
                         kp_error *err)
{
    const kp_run *run = &measurement->runs[side];
    stored_run record = {.project_id = owner->project_id,
                         .sha = run->commit.sha,
                         .testbed = measurement->testbed,
                         .branch = run->branch,
                         .pull = side == KP_HEAD ? owner->pull : 0,
                         .partial = measurement->filter,
                         .time_ms = run->commit.time_ms ? run->commit.time_ms : now_ms,
                         .error = run->error,
                         .unavailable = run->unavailable,
                         .samples_ms = now_ms};
    for (size_t i = 0; i < run->results.benchmarks.count; i++)
        record.spared |= run->results.benchmarks.items[i].unaffected != KP_AFFECTED;
    if (owner->spec.place_ms)
        record.time_ms = owner->spec.place_ms;
    KP_TRY(store_commit_add(txn, owner->project_id, &run->commit, err));
    KP_TRY(store_commit_set_config(txn, owner->project_id, run->commit.sha, run->config, err));
    KP_TRY(store_run_save(&record, txn, &run->results.environment, err));
    *out_id = record.id;
    return store_results_add(txn, &record, &run->results, err);
}

static kp_status add_warning(store_txn *txn, int64_t job_id, const kp_warning *warning,
                             kp_error *err)
{
    query q = query_start(txn, "INSERT INTO warning (job_id, code, message, wanted, used)"
                               " VALUES (:job, :code, :text, :wanted, :used)");
    query_bind_int(&q, ":job", job_id);
    query_bind_text(&q, ":code", warning->code);
    query_bind_text(&q, ":text", warning->message);
    query_bind_text(&q, ":wanted", warning->wanted);
    query_bind_text(&q, ":used", warning->used);
    return query_finish(&q, err);
}

kp_status store_measurement_add(store_txn *txn, const job *owner, const kp_measurement *measurement,
                                int64_t now_ms, kp_error *err)
{
    for (size_t i = 0; i < measurement->commits.count; i++)
        KP_TRY(store_commit_add(txn, owner->project_id, &measurement->commits.items[i], err));
    for (size_t i = 0; i < measurement->ancestry.count; i++)
        KP_TRY(store_commit_add(txn, owner->project_id, &measurement->ancestry.items[i], err));
    int64_t run_ids[KP_SIDES] = {0};
    for (kp_side side = 0; side < KP_SIDES; side++)
        if (measurement->runs[side].commit.sha)
            KP_TRY(add_run(&run_ids[side], txn, owner, measurement, side, now_ms, err));

    query q = query_start(txn, "INSERT INTO measurement (job_id, base_run_id, head_run_id, config,"
                               " measuring_ms) VALUES (:job, :base, :head, :config, :ms)");
    query_bind_int(&q, ":job", owner->id);
    query_bind_id(&q, ":base", run_ids[KP_BASE]);
    query_bind_id(&q, ":head", run_ids[KP_HEAD]);
    query_bind_text(&q, ":config", measurement->config);
    query_bind_int(&q, ":ms", measurement->measuring_ms);
    KP_TRY(query_finish(&q, err));

    KP_TRY(store_kernels_add(txn, owner->id, &measurement->kernels, err));
    for (size_t i = 0; i < measurement->warnings.count; i++)
        KP_TRY(add_warning(txn, owner->id, &measurement->warnings.items[i], err));
    return KP_OK;
}

static kp_status load_warnings(kp_warnings *out, store_txn *txn, int64_t job_id, kp_error *err)
{
    query q = query_start(
        txn, "SELECT code, message, wanted, used FROM warning WHERE job_id = :job ORDER BY id");
    query_bind_int(&q, ":job", job_id);
    while (query_next(&q)) {
        kp_warning *warning = KP_PUSH(txn->arena, out);
        warning->code = query_text(&q);
        warning->message = query_text(&q);
        warning->wanted = query_text(&q);
        warning->used = query_text(&q);
    }
    return query_finish(&q, err);
}

kp_status store_measurement_runs(int64_t out_ids[KP_SIDES], store_txn *txn, int64_t job_id,
                                 kp_error *err)
{
    query q =
        query_start(txn, "SELECT base_run_id, head_run_id FROM measurement WHERE job_id = :job");
    query_bind_int(&q, ":job", job_id);
    out_ids[KP_BASE] = query_next(&q) ? query_int(&q) : 0;
    out_ids[KP_HEAD] = q.rows ? query_int(&q) : 0;
    return query_finish_one(&q, err, "job %" PRId64 " has no results", job_id);
}

kp_status store_measurement_load(kp_measurement *out, store_txn *txn, int64_t job_id,
                                 bool with_samples, kp_error *err)
{
    *out = (kp_measurement){.job_id = job_id};
    int64_t run_ids[KP_SIDES];
    KP_TRY(store_measurement_runs(run_ids, txn, job_id, err));
    query q = query_start(txn, "SELECT config, measuring_ms, run.testbed,"
                               " filter FROM measurement JOIN run ON run.id = head_run_id"
                               " JOIN job ON job.id = job_id WHERE job_id = :job");
    query_bind_int(&q, ":job", job_id);
    if (query_next(&q)) {
        out->config = query_text(&q);
        out->measuring_ms = query_int(&q);
        out->testbed = query_text(&q);
        out->filter = query_text(&q);
    }
    KP_TRY(query_finish(&q, err));
    for (kp_side side = 0; side < KP_SIDES; side++)
        if (run_ids[side])
            KP_TRY(store_run_load(&out->runs[side], txn, run_ids[side], with_samples, err));
    KP_TRY(store_kernels_load(&out->kernels, txn, job_id, err));
    return load_warnings(&out->warnings, txn, job_id, err);
}

kp_status store_measurement_find(int64_t *out_job_id, store_txn *txn, measurement_search search,
                                 kp_error *err)
{
    query q = query_start(
        txn, "SELECT job_id FROM run AS head_run JOIN measurement ON head_run_id = head_run.id"
             " JOIN job ON job.id = job_id LEFT JOIN run AS base_run ON base_run.id = base_run_id"
             " WHERE head_run.project_id = :project AND head_run.sha = :head"
             " AND head_run.testbed = :testbed"
             " AND NOT head_run.detached AND CASE"
             "  WHEN coalesce(:base, :branch) IS NOT NULL"
             "   THEN base_run.sha = :base OR (merge_base AND base_run.branch = :branch)"
             "  WHEN :any_base THEN true"
             "  WHEN origin = 'api' THEN job.base IS NULL OR base_run.sha = :parent"
             "   OR (base_run.branch = :main AND head_run.branch != :main)"
             "  ELSE origin != 'drift' END"
             " ORDER BY coalesce(base_run.sha = :base, 0) DESC, filter IS NULL DESC,"
             " kind = 'single', origin = 'drift', in_ci, job_id DESC LIMIT 1");
    query_bind_int(&q, ":any_base", search.takes_any_base);
    query_bind_text(&q, ":parent", search.parent_sha);
    query_bind_text(&q, ":main", search.default_branch);
    query_bind_int(&q, ":project", search.project_id);
    query_bind_text(&q, ":head", search.head_sha);
    query_bind_text(&q, ":testbed", search.testbed);
    query_bind_text(&q, ":base", search.base_sha);
    query_bind_text(&q, ":branch", search.base_branch);
    *out_job_id = query_next(&q) ? query_int(&q) : 0;
    return query_finish(&q, err);
}

kp_status store_measurement_that_spared(sparing_step *out, store_txn *txn, int64_t project_id,
                                        const char *sha, const char *testbed, kp_error *err)
{
    query q = query_start(
        txn, "SELECT head_run.id, head_run.partial, base_run.sha"
             " FROM run AS head_run INDEXED BY run_by_commit"
             " JOIN measurement ON head_run_id = head_run.id"
             " JOIN run AS base_run ON base_run.id = base_run_id JOIN job ON job.id = job_id"
             " WHERE head_run.project_id = :project AND head_run.sha = :sha"
             " AND head_run.testbed = :testbed AND head_run.spared AND base_run.sha != :sha"
             " ORDER BY origin = 'push' DESC, head_run.partial, job_id DESC LIMIT 1");
    query_bind_int(&q, ":project", project_id);
    query_bind_text(&q, ":sha", sha);
    query_bind_text(&q, ":testbed", testbed);
    *out = (sparing_step){0};
    if (query_next(&q)) {
        out->head_run_id = query_int(&q);
        out->partial = query_int(&q);
        out->base_sha = query_text(&q);
    }
    return query_finish(&q, err);
}
