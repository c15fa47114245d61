#include "server/service/queue/fleet.h"

kp_status fleet_queue(job_list *out, const service_call *call, project_scope scope, int64_t limit,
                      kp_error *err)
{
    store_txn *txn;
    KP_TRY(service_read(&txn, call, err));
    return store_end(txn, store_job_queue(out, txn, scope, limit, err), err);
}

static kp_status list_runners(runner_list *out, store_txn *txn, const token *viewer, int64_t now_ms,
                              int64_t limit, kp_error *err)
{
    KP_TRY(store_runner_list(out, txn, viewer->project_id, now_ms, limit, err));
    for (size_t i = 0; i < out->count; i++) {
        job *present = &out->items[i].present;
        if (present->id)
            KP_TRY(store_job_get(present, txn, present->id, err));
        if (viewer->project_id && present->project_id != viewer->project_id)
            *present = (job){0};
    }
    return KP_OK;
}

kp_status fleet_runners(runner_list *out, const service_call *call, const token *viewer,
                        int64_t limit, kp_error *err)
{
    store_txn *txn;
    KP_TRY(service_read(&txn, call, err));
    return store_end(txn, list_runners(out, txn, viewer, call->now_ms, limit, err), err);
}

kp_status fleet_testbeds(kp_strings *out, const service_call *call, int64_t project_id,
                         kp_error *err)
{
    store_txn *txn;
    KP_TRY(service_read(&txn, call, err));
    return store_end(txn, store_testbeds(out, txn, project_id, call->now_ms, err), err);
}
