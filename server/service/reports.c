#include "server/service/reports.h"

#include "server/store/measurements.h"
#include "server/store/repository.h"

static kp_status load(kp_measurement *out, const service_call *call, int64_t job_id,
                      bool with_samples, kp_error *err)
{
    store_txn *txn;
    KP_TRY(service_read(&txn, call, err));
    return store_end(txn, store_measurement_load(out, txn, job_id, with_samples, err), err);
}

kp_status report_of_job(kp_report *out, const service_call *call, int64_t job_id, kp_error *err)
{
    kp_measurement *measurement = KP_NEW(call->arena, kp_measurement, 1);
    KP_TRY(load(measurement, call, job_id, false, err));
    return kp_report_make(out, call->arena, measurement, err);
}

kp_status results_of_job(kp_results *out, const service_call *call, int64_t job_id, kp_side side,
                         kp_error *err)
{
    kp_measurement measurement = {0};
    KP_TRY(load(&measurement, call, job_id, true, err));
    *out = measurement.runs[side].results;
    return KP_OK;
}

static kp_status find_job(int64_t *out_id, store_txn *txn, int64_t project_id, const char *base,
                          const char *head, kp_error *err)
{
    measurement_search search = {.project_id = project_id, .base_branch = base};
    KP_TRY(store_commit_resolve(&search.head_sha, txn, project_id, head, err));
    if (base) {
        /* A pull request's base branch is known by name even if no push has shown its tip. */
        kp_status status = store_commit_resolve(&search.base_sha, txn, project_id, base, err);
        if (status != KP_OK && status != KP_NOT_FOUND)
            return status;
    }
    return store_measurement_find(out_id, txn, search, err);
}

kp_status report_of_commits(kp_report *out, const service_call *call, int64_t project_id,
                            const char *base, const char *head, kp_error *err)
{
    store_txn *txn;
    int64_t job_id = 0;
    KP_TRY(service_read(&txn, call, err));
    KP_TRY(store_end(txn, find_job(&job_id, txn, project_id, base, head, err), err));
    return report_of_job(out, call, job_id, err);
}
