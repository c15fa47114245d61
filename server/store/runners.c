#include "server/store/runners.h"

#include "server/store/query.h"

/* An idle runner asks for a job at least twice in this time. */
enum { RUNNER_ALIVE_MS = 60000 };

/* A runner that is busy with a job asks for no other, however long that takes. */
#define LIVE_RUNNERS                                                                        \
    "runner JOIN token ON token.id = runner.token_id WHERE"                                 \
    " (seen_ms >= :since OR EXISTS (SELECT 1 FROM job AS busy WHERE busy.state = 'running'" \
    " AND busy.token_id = runner.token_id AND busy.runner = runner.name))"
#define HAS_NO_RUNNER                                                  \
    "NOT EXISTS (SELECT 1 FROM " LIVE_RUNNERS                          \
    " AND coalesce(token.project_id, job.project_id) = job.project_id" \
    " AND coalesce(job.testbed, runner.testbed) = runner.testbed)"
#define FOR_ITS_TESTBED "coalesce(' for the testbed ' || testbed, '')"

kp_status store_runner_seen(store_txn *txn, job_claim claim, kp_error *err)
{
    query q = query_start(txn, "REPLACE INTO runner VALUES (:token, :runner, :testbed, :now)");
    query_bind_int(&q, ":token", claim.token_id);
    query_bind_text(&q, ":runner", claim.runner);
    query_bind_text(&q, ":testbed", claim.testbed);
    query_bind_int(&q, ":now", claim.now_ms);
    return query_finish(&q, err);
}

kp_status store_testbeds(kp_strings *out, store_txn *txn, int64_t project_id, int64_t now_ms,
                         kp_error *err)
{
    query q = query_start(txn, "SELECT DISTINCT testbed FROM " LIVE_RUNNERS
                               " AND coalesce(project_id, :project) = :project ORDER BY testbed");
    query_bind_int(&q, ":project", project_id);
    query_bind_int(&q, ":since", now_ms - RUNNER_ALIVE_MS);
    *out = (kp_strings){0};
    while (query_next(&q))
        *KP_PUSH(txn->arena, out) = query_text(&q);
    return query_finish(&q, err);
}

kp_status store_mark_stranded(store_txn *txn, int64_t now_ms, kp_error *err)
{
    query q = query_start(
        txn, "UPDATE job SET stranded_ms = iif(stranded_ms, NULL, :now), reason = iif(stranded_ms,"
             " NULL, coalesce(reason || '; ', '') || 'no runner is alive' || " FOR_ITS_TESTBED ")"
             " WHERE state = 'queued' AND (stranded_ms IS NULL) = (" HAS_NO_RUNNER ")");
    query_bind_int(&q, ":since", now_ms - RUNNER_ALIVE_MS);
    query_bind_int(&q, ":now", now_ms);
    return query_finish(&q, err);
}

kp_status store_fail_stranded(store_txn *txn, int64_t wait_ms, int64_t now_ms, kp_error *err)
{
    query q =
        query_start(txn, "UPDATE job SET state = 'failed', finished_ms = :now,"
                         " reason = 'no runner came' || " FOR_ITS_TESTBED " || ' in ' || :wait"
                         " WHERE state = 'queued' AND stranded_ms < :before");
    query_bind_text(&q, ":wait", kp_duration_text(txn->arena, wait_ms));
    query_bind_int(&q, ":before", now_ms - wait_ms);
    query_bind_int(&q, ":now", now_ms);
    return query_finish(&q, err);
}
