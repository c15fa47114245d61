#include "server/service/health.h"

enum { ENOUGH_ROOM_BYTES = 64 << 20, MOST_RUNNERS = 100000 };

void health_note_tick(const service_call *call)
{
    call->service->ticked_ms = call->now_ms;
}

/* A quota or a faulty disk shows only in a write, so after any has failed we try one. */
static kp_status check_writing(const service_call *call, kp_error *err)
{
    unsigned failures = store_disk_failures(call->service->db);
    if (failures == call->service->failures_overcome)
        return KP_OK;
    store_txn *txn;
    KP_TRY(service_write(&txn, call, err));
    KP_TRY(store_end(txn, store_touch(txn, err), err));
    call->service->failures_overcome = failures;
    return KP_OK;
}

kp_status health_check(const service_call *call, kp_error *err)
{
    store_txn *txn;
    disk_use disk = {0};
    KP_TRY(service_read(&txn, call, err));
    KP_TRY(store_end(txn, store_disk_use(&disk, txn, err), err));
    if (disk.free_bytes < ENOUGH_ROOM_BYTES && disk.free_bytes < disk.total_bytes / 100)
        return kp_fail(err, KP_FAILED, "the server's disk is full, or nearly");
    if (call->now_ms - call->service->ticked_ms > call->service->lease_ms + HEALTH_GRACE_MS)
        return kp_fail(err, KP_FAILED, "the queue's upkeep is stuck or failing; see the log");
    return check_writing(call, err);
}

static kp_status take_census(census *out, store_txn *txn, int64_t now_ms, kp_error *err)
{
    runner_list runners;
    KP_TRY(store_census(out, txn, now_ms, err));
    KP_TRY(store_runner_list(&runners, txn, 0, now_ms, MOST_RUNNERS, err));
    for (size_t i = 0; i < runners.count; i++)
        out->runners[runners.items[i].state]++;
    return store_disk_use(&out->disk, txn, err);
}

kp_status health_census(census *out, const service_call *call, kp_error *err)
{
    store_txn *txn;
    KP_TRY(service_read(&txn, call, err));
    return store_end(txn, take_census(out, txn, call->now_ms, err), err);
}
