#include "server/store/jobs.h"

#include "server/store/query.h"

kp_status store_log_size(int64_t *out, store_txn *txn, int64_t job_id, kp_error *err)
{
    query q = query_start(txn, "SELECT max(end_offset) FROM job_log WHERE job_id = :job");
    query_bind_int(&q, ":job", job_id);
    *out = query_next(&q) ? query_int(&q) : 0;
    return query_finish(&q, err);
}

kp_status store_log_append(store_txn *txn, int64_t job_id, int64_t size, kp_str bytes,
                           kp_error *err)
{
    query q = query_start(txn, "INSERT INTO job_log (job_id, end_offset, bytes)"
                               " VALUES (:job, :end, :bytes)");
    query_bind_int(&q, ":job", job_id);
    query_bind_int(&q, ":end", size + (int64_t)bytes.size);
    query_bind_blob(&q, ":bytes", bytes);
    return query_finish(&q, err);
}

kp_status store_log_read(kp_str *out, store_txn *txn, int64_t job_id, int64_t offset, kp_error *err)
{
    query q = query_start(txn, "SELECT substr(bytes, -min(length(bytes), end_offset - :offset))"
                               " FROM job_log WHERE job_id = :job AND end_offset > :offset"
                               " ORDER BY end_offset");
    query_bind_int(&q, ":job", job_id);
    query_bind_int(&q, ":offset", offset);
    kp_buf log = {.arena = txn->arena};
    while (query_next(&q))
        kp_buf_append(&log, query_blob(&q));
    *out = kp_buf_str(&log);
    return query_finish(&q, err);
}
