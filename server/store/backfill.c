#include "server/store/backfill.h"

#include "server/store/query.h"

static void bind_head(query *q, const job *wanted)
{
    query_bind_int(q, ":project", wanted->project_id);
    query_bind_text(q, ":sha", wanted->spec.head);
    query_bind_text(q, ":branch", wanted->spec.head_branch);
}

kp_status store_backfill_covers(bool *out, store_txn *txn, const job *wanted, kp_error *err)
{
    query q = query_start(
        txn,
        "SELECT 1 FROM run INDEXED BY run_by_commit WHERE project_id = :project AND sha = :sha"
        " AND branch = :branch AND testbed = coalesce(:testbed, testbed) AND NOT partial"
        " AND NOT spared AND NOT detached AND EXISTS (SELECT 1 FROM result WHERE run_id = run.id)"
        " UNION ALL SELECT 1 FROM job INDEXED BY job_by_head WHERE project_id = :project"
        " AND head = :sha AND kind = 'single' AND testbed IS :testbed"
        " AND state IN ('queued', 'running') LIMIT 1");
    bind_head(&q, wanted);
    query_bind_text(&q, ":testbed", wanted->testbed);
    *out = query_next(&q);
    return query_finish(&q, err);
}

kp_status store_backfill_place(store_txn *txn, const job *wanted, int64_t time_ms, kp_error *err)
{
    query q = query_start(txn, "UPDATE run SET time_ms = :place WHERE project_id = :project"
                               " AND sha = :sha AND branch = :branch AND time_ms = :time");
    bind_head(&q, wanted);
    query_bind_int(&q, ":place", wanted->spec.place_ms);
    query_bind_int(&q, ":time", time_ms);
    return query_finish(&q, err);
}

kp_status store_backfill_cancel(size_t *out_count, store_txn *txn, int64_t project_id,
                                int64_t now_ms, kp_error *err)
{
    query q = query_start(
        txn, "UPDATE job SET state = 'cancelled', reason = 'the backfill was cancelled',"
             " finished_ms = :now, lease_until_ms = NULL, stranded_ms = NULL"
             " WHERE state IN ('queued', 'running') AND +project_id = :project"
             " AND origin = 'backfill' RETURNING id");
    query_bind_int(&q, ":project", project_id);
    query_bind_int(&q, ":now", now_ms);
    kp_status status = query_finish(&q, err);
    *out_count = q.rows;
    return status;
}
