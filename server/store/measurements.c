#include "server/store/measurements.h"

#include "server/store/query.h"
#include "server/store/repository.h"
#include "server/store/results.h"

#include <inttypes.h>

static kp_status add_run(int64_t *out_id, store_txn *txn, int64_t project_id, const kp_run *run,
                         const char *testbed, int64_t now_ms, kp_error *err)
{
    KP_TRY(store_commit_add(txn, project_id, &run->commit, err));
    query q = query_start(txn, "INSERT INTO run VALUES (NULL, :project, :sha, :branch, :testbed,"
                               " :environment, :error, :now) RETURNING id");
    query_bind_int(&q, ":project", project_id);
    query_bind_text(&q, ":sha", run->commit.sha);
    query_bind_text(&q, ":branch", run->branch);
    query_bind_text(&q, ":testbed", testbed);
    query_bind_text(&q, ":environment",
                    store_properties_text(txn->arena, &run->results.environment));
    query_bind_text(&q, ":error", run->error);
    query_bind_int(&q, ":now", now_ms);
    *out_id = query_next(&q) ? query_int(&q) : 0;
    KP_TRY(query_finish(&q, err));
    return store_results_add(txn, project_id, *out_id, &run->results, err);
}

static kp_status add_warning(store_txn *txn, int64_t job_id, const kp_warning *warning,
                             kp_error *err)
{
    query q =
        query_start(txn, "INSERT INTO warning VALUES (NULL, :job, :code, :text, :wanted, :used)");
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
    int64_t run_ids[KP_SIDES] = {0};
    for (kp_side side = 0; side < KP_SIDES; side++)
        if (measurement->runs[side].commit.sha)
            KP_TRY(add_run(&run_ids[side], txn, owner->project_id, &measurement->runs[side],
                           measurement->testbed, now_ms, err));

    query q = query_start(txn, "INSERT INTO measurement VALUES (:job, :base, :head, :config, :ms)");
    query_bind_int(&q, ":job", owner->id);
    query_bind_id(&q, ":base", run_ids[KP_BASE]);
    query_bind_id(&q, ":head", run_ids[KP_HEAD]);
    query_bind_text(&q, ":config", measurement->config);
    query_bind_int(&q, ":ms", measurement->measuring_ms);
    KP_TRY(query_finish(&q, err));

    for (size_t i = 0; i < measurement->warnings.count; i++)
        KP_TRY(add_warning(txn, owner->id, &measurement->warnings.items[i], err));
    return KP_OK;
}

static kp_status load_run(kp_run *out, store_txn *txn, int64_t run_id, bool with_samples,
                          kp_error *err)
{
    query q = query_start(txn, "SELECT sha, subject, author, time_ms, branch, error, environment"
                               " FROM run JOIN git_commit USING (project_id, sha) WHERE id = :id");
    query_bind_int(&q, ":id", run_id);
    const char *environment = "{}";
    if (query_next(&q)) {
        out->commit.sha = query_text(&q);
        out->commit.subject = query_text(&q);
        out->commit.author = query_text(&q);
        out->commit.time_ms = query_int(&q);
        out->branch = query_text(&q);
        out->error = query_text(&q);
        environment = query_text(&q);
    }
    KP_TRY(query_finish_one(&q, err, "there is no run %" PRId64, run_id));
    KP_TRY(store_properties_parse(&out->results.environment, txn->arena, environment, err));
    return store_results_load(&out->results, txn, run_id, with_samples, err);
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

kp_status store_measurement_load(kp_measurement *out, store_txn *txn, int64_t job_id,
                                 bool with_samples, kp_error *err)
{
    *out = (kp_measurement){.job_id = job_id};
    int64_t run_ids[KP_SIDES] = {0};
    query q = query_start(txn, "SELECT base_run_id, head_run_id, config, measuring_ms, testbed,"
                               " filter FROM measurement JOIN run ON run.id = head_run_id"
                               " JOIN job ON job.id = job_id WHERE job_id = :job");
    query_bind_int(&q, ":job", job_id);
    if (query_next(&q)) {
        run_ids[KP_BASE] = query_int(&q);
        run_ids[KP_HEAD] = query_int(&q);
        out->config = query_text(&q);
        out->measuring_ms = query_int(&q);
        out->testbed = query_text(&q);
        out->filter = query_text(&q);
    }
    KP_TRY(query_finish_one(&q, err, "job %" PRId64 " has no results", job_id));
    for (kp_side side = 0; side < KP_SIDES; side++)
        if (run_ids[side])
            KP_TRY(load_run(&out->runs[side], txn, run_ids[side], with_samples, err));
    return load_warnings(&out->warnings, txn, job_id, err);
}

kp_status store_measurement_find(int64_t *out_job_id, store_txn *txn, measurement_search search,
                                 kp_error *err)
{
    query q = query_start(
        txn, "SELECT job_id FROM run AS head_run JOIN measurement ON head_run_id = head_run.id"
             " JOIN job ON job.id = job_id LEFT JOIN run AS base_run ON base_run.id = base_run_id"
             " WHERE head_run.project_id = :project AND head_run.sha = :head"
             " AND (coalesce(:base, :branch) IS NULL OR base_run.sha = :base"
             "  OR (merge_base AND base_run.branch = :branch))"
             " ORDER BY coalesce(base_run.sha = :base, 0) DESC, filter IS NULL DESC, job_id DESC"
             " LIMIT 1");
    query_bind_int(&q, ":project", search.project_id);
    query_bind_text(&q, ":head", search.head_sha);
    query_bind_text(&q, ":base", search.base_sha);
    query_bind_text(&q, ":branch", search.base_branch);
    *out_job_id = query_next(&q) ? query_int(&q) : 0;
    if (search.base_branch)
        return query_finish_one(&q, err, "no job has measured %.12s against %s; queue one",
                                search.head_sha, search.base_branch);
    return query_finish_one(&q, err, "no job has measured %.12s as its head", search.head_sha);
}
