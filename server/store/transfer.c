#include "server/store/transfer.h"

#include "server/store/query.h"

static query in_project(store_txn *txn, const char *sql, int64_t project_id)
{
    query q = query_start(txn, sql);
    query_bind_int(&q, ":project", project_id);
    return q;
}

static kp_status finish_with_any(bool *out, query *q, kp_error *err)
{
    *out = query_next(q);
    return query_finish(q, err);
}

kp_status store_commits_after(kp_strings *out, store_txn *txn, int64_t project_id, const char *sha,
                              int64_t limit, kp_error *err)
{
    query q = in_project(txn,
                         "SELECT sha FROM git_commit WHERE project_id = :project AND sha > :sha"
                         " ORDER BY sha LIMIT :limit",
                         project_id);
    query_bind_text(&q, ":sha", sha);
    query_bind_int(&q, ":limit", limit);
    *out = (kp_strings){0};
    while (query_next(&q))
        *KP_PUSH(txn->arena, out) = query_text(&q);
    return query_finish(&q, err);
}

kp_status store_run_after(int64_t *out_id, int64_t *out_job_id, store_txn *txn, int64_t project_id,
                          int64_t id, kp_error *err)
{
    query q = in_project(txn,
                         "SELECT id, job_id FROM run LEFT JOIN measurement ON head_run_id = id"
                         " WHERE +project_id = :project AND id > :id"
                         " AND NOT EXISTS (SELECT 1 FROM measurement WHERE base_run_id = id)"
                         " ORDER BY id LIMIT 1",
                         project_id);
    query_bind_int(&q, ":id", id);
    *out_id = query_next(&q) ? query_int(&q) : 0;
    *out_job_id = q.rows ? query_int(&q) : 0;
    return query_finish_one(&q, err, "there are no more runs");
}

kp_status store_uploads_of_run(upload_records *out, store_txn *txn, int64_t run_id, kp_error *err)
{
    query q = query_start(txn, "SELECT hash, file, apart FROM upload WHERE run_id = :run");
    query_bind_int(&q, ":run", run_id);
    *out = (upload_records){0};
    while (query_next(&q)) {
        upload_record *record = KP_PUSH(txn->arena, out);
        record->hash = query_text(&q);
        record->file = query_text(&q);
        record->apart = query_int(&q);
    }
    return query_finish(&q, err);
}

kp_status store_pull_numbers(store_ids *out, store_txn *txn, int64_t project_id, kp_error *err)
{
    query q = in_project(txn, "SELECT number FROM pull WHERE project_id = :project", project_id);
    *out = (store_ids){0};
    while (query_next(&q))
        *KP_PUSH(txn->arena, out) = query_int(&q);
    return query_finish(&q, err);
}

kp_status store_acknowledgements_all(placed_acknowledgements *out, store_txn *txn,
                                     int64_t project_id, kp_error *err)
{
    query q = in_project(txn,
                         "SELECT scope, commit_sha, cause, " ACKNOWLEDGEMENT_COLUMNS
                         " WHERE given.project_id = :project ORDER BY given.id",
                         project_id);
    *out = (placed_acknowledgements){0};
    while (query_next(&q)) {
        placed_acknowledgement *one = KP_PUSH(txn->arena, out);
        one->place.scope = query_text(&q);
        one->place.head = query_text(&q);
        one->given.cause = kp_cause_named(query_text(&q));
        query_acknowledgement(&one->given, &q);
    }
    return query_finish(&q, err);
}

kp_status store_has_run(bool *out, store_txn *txn, const stored_run *run, kp_error *err)
{
    query q = in_project(
        txn,
        "SELECT 1 FROM run INDEXED BY run_by_commit WHERE project_id = :project AND sha = :sha"
        " AND testbed = :testbed AND uploaded = :uploaded AND (uploaded OR NOT EXISTS"
        "  (SELECT 1 FROM measurement WHERE base_run_id = id OR head_run_id = id))",
        run->project_id);
    query_bind_text(&q, ":sha", run->sha);
    query_bind_text(&q, ":testbed", run->testbed);
    query_bind_int(&q, ":uploaded", run->uploaded);
    return finish_with_any(out, &q, err);
}

#define OF_ITS_EVENT                                                                           \
    " WHERE job.project_id = :project AND head = :head AND origin = :origin AND created_ms = " \
    ":created"

static query about_event(store_txn *txn, const char *sql, const job *done)
{
    query q = in_project(txn, sql, done->project_id);
    query_bind_text(&q, ":head", done->spec.head);
    query_bind_text(&q, ":origin", job_origin_names[done->origin]);
    query_bind_int(&q, ":created", done->created_ms);
    return q;
}

kp_status store_has_job(bool *out, store_txn *txn, const job *done, const char *testbed,
                        kp_error *err)
{
    query q =
        about_event(txn,
                    "SELECT 1 FROM job JOIN measurement ON job_id = job.id"
                    " JOIN run ON run.id = head_run_id" OF_ITS_EVENT " AND run.testbed = :testbed",
                    done);
    query_bind_text(&q, ":testbed", testbed);
    return finish_with_any(out, &q, err);
}

kp_status store_has_acknowledgement(bool *out, store_txn *txn, int64_t project_id,
                                    const placed_acknowledgement *one, kp_error *err)
{
    query q = in_project(txn,
                         "SELECT " ACKNOWLEDGEMENT_COLUMNS
                         " WHERE given.project_id = :project AND scope = :scope"
                         " AND (cause, suite, name, instrument, testbed, created_ms)"
                         " IS (:cause, :suite, :name, :instrument, :testbed, :created)",
                         project_id);
    query_bind_text(&q, ":scope", one->place.scope);
    query_bind_text(&q, ":cause", kp_causes[one->given.cause].code);
    query_bind_text(&q, ":suite", one->given.benchmark.suite);
    query_bind_text(&q, ":name", one->given.benchmark.name);
    query_bind_text(&q, ":instrument", one->given.benchmark.instrument);
    query_bind_text(&q, ":testbed", one->given.testbed);
    query_bind_int(&q, ":created", one->given.time_ms);
    return finish_with_any(out, &q, err);
}

kp_status store_job_add_done(job *done, store_txn *txn, kp_error *err)
{
    query q = about_event(txn, "SELECT min(id) FROM job" OF_ITS_EVENT " AND NOT in_ci", done);
    done->first_id = query_next(&q) && !done->in_ci ? query_int(&q) : 0;
    KP_TRY(query_finish(&q, err));
    done->state = JOB_DONE;
    KP_TRY(store_job_add(done, txn, err));
    q = query_start(
        txn, "UPDATE job SET runner = :runner, conclusion = :conclusion, summary = :summary,"
             " replaced = :replaced, attempt = 1, started_ms = :started, finished_ms = :finished"
             " WHERE id = :id");
    query_bind_int(&q, ":id", done->id);
    query_bind_text(&q, ":runner", done->runner);
    query_bind_text(&q, ":conclusion", done->conclusion);
    query_bind_text(&q, ":summary", done->summary);
    query_bind_int(&q, ":replaced", done->replaced);
    query_bind_int(&q, ":started", done->started_ms);
    query_bind_int(&q, ":finished", done->finished_ms);
    return query_finish(&q, err);
}

kp_status store_pull_find_job(store_txn *txn, const pull_request *pull, kp_error *err)
{
    query q = in_project(
        txn,
        "UPDATE pull SET job_id = (SELECT max(coalesce(first_id, id)) FROM job"
        "  WHERE job.project_id = :project AND job.pull = :number AND job.head = pull.head"
        "  AND origin = 'pull_request' AND NOT in_ci AND filter IS NULL)"
        " WHERE project_id = :project AND number = :number",
        pull->project_id);
    query_bind_int(&q, ":number", pull->number);
    return query_finish(&q, err);
}
