#include "server/store/moments.h"

#include "server/store/query.h"

static kp_status update(store_txn *txn, const char *sql, int64_t ms, kp_error *err)
{
    query q = query_start(txn, sql);
    query_bind_int(&q, ":ms", ms);
    return query_finish(&q, err);
}

kp_status store_leave_the_future(store_txn *txn, int64_t now_ms, int64_t lease_end_ms,
                                 kp_error *err)
{
    KP_TRY(update(txn,
                  "UPDATE job SET lease_until_ms = :ms"
                  " WHERE state = 'running' AND lease_until_ms > :ms",
                  lease_end_ms, err));
    KP_TRY(update(txn,
                  "UPDATE job SET stranded_ms = :ms WHERE state = 'queued' AND stranded_ms > :ms",
                  lease_end_ms, err));
    KP_TRY(update(txn, "UPDATE runner SET seen_ms = :ms WHERE seen_ms > :ms", now_ms, err));
    return update(txn, "UPDATE project SET polled_ms = :ms WHERE polled_ms > :ms", now_ms, err);
}

kp_status store_shift_waits(store_txn *txn, int64_t step_ms, kp_error *err)
{
    KP_TRY(update(txn, "UPDATE outbox SET due_ms = due_ms + :ms WHERE due_ms", step_ms, err));
    return update(txn, "UPDATE project SET paused_ms = paused_ms + :ms WHERE paused_ms", step_ms,
                  err);
}
