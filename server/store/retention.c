#include "server/store/retention.h"

#include "server/store/jobs.h"
#include "server/store/query.h"

enum { RESULTS_AT_ONCE = 500 };

kp_status store_drop_samples(store_txn *txn, int64_t before_ms, kp_error *err)
{
    query q = query_start(
        txn, "SELECT id FROM run WHERE samples_ms < :before ORDER BY samples_ms LIMIT 1");
    query_bind_int(&q, ":before", before_ms);
    int64_t run_id = query_next(&q) ? query_int(&q) : 0;
    KP_TRY(query_finish_one(&q, err, "no samples are that old"));

    q = query_start(txn, "DELETE FROM result_samples WHERE result_id IN (SELECT id FROM result"
                         " JOIN result_samples ON result_id = id WHERE run_id = :run LIMIT :limit)"
                         " RETURNING result_id");
    query_bind_int(&q, ":run", run_id);
    query_bind_int(&q, ":limit", RESULTS_AT_ONCE);
    KP_TRY(query_finish(&q, err));
    if (q.rows == RESULTS_AT_ONCE)
        return KP_OK;

    q = query_start(txn, "UPDATE run SET samples_ms = NULL WHERE id = :run");
    query_bind_int(&q, ":run", run_id);
    return query_finish(&q, err);
}

kp_status store_drop_log(store_txn *txn, int64_t before_ms, kp_error *err)
{
    query q = query_start(txn, "UPDATE job SET log_dropped = 1 WHERE id = (SELECT id FROM job"
                               " WHERE finished_ms < :before AND NOT log_dropped"
                               " ORDER BY finished_ms LIMIT 1) RETURNING id");
    query_bind_int(&q, ":before", before_ms);
    int64_t job_id = query_next(&q) ? query_int(&q) : 0;
    KP_TRY(query_finish_one(&q, err, "no log is that old"));

    q = query_start(txn, "DELETE FROM job_log WHERE job_id = :job RETURNING job_id");
    query_bind_int(&q, ":job", job_id);
    KP_TRY(query_finish(&q, err));
    kp_str note = kp_str_of("==> this log was older than the server's --keep-logs, and is gone\n");
    return q.rows ? store_log_append(txn, job_id, 0, note, err) : KP_OK;
}
