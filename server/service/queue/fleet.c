#include "server/service/queue/fleet.h"

job_scope fleet_scope(const access_grant *grant)
{
    if (grant->project.id)
        return (job_scope){.project_id = grant->project.id};
    bool reads = access_may_read_private(&grant->token);
    return (job_scope){.project_id = reads ? grant->token.project_id : 0,
                       .with_public = true,
                       .with_all = reads && !grant->token.project_id};
}

kp_status fleet_queue(job_list *out, const service_call *call, job_scope scope, int64_t limit,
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
