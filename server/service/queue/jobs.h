/* What people do with jobs. */
#pragma once

#include "server/service/service.h"
#include "server/store/jobs.h"

/* Adds the job once for each testbed that has a runner, unless it names one. With no more than one
 * testbed, any runner may take it. `record` becomes the first. */
KP_CHECKED kp_status job_add_for_testbeds(job *record, store_txn *txn, kp_error *err);
/* The same in a transaction of its own. `testbed` may be NULL. */
KP_CHECKED kp_status job_queue(job *out, const service_call *call, int64_t project_id,
                               kp_job_spec spec, const char *testbed, kp_error *err);
/* These give KP_CONFLICT for a job in another state, and refresh the record. An approval is for the
 * commit, so it covers the other testbeds' jobs. */
KP_CHECKED kp_status job_approve(job *held, const service_call *call, kp_error *err);
KP_CHECKED kp_status job_cancel(job *unfinished, const service_call *call, const char *who,
                                kp_error *err);

KP_CHECKED kp_status job_page(job_list *out, const service_call *call, job_filter filter,
                              store_page page, kp_error *err);
KP_CHECKED kp_status job_log(kp_str *out, const service_call *call, int64_t job_id, int64_t offset,
                             kp_error *err);

/* Cancels those that have not ended, and counts them. */
KP_CHECKED kp_status job_cancel_all(size_t *out_count, store_txn *txn, const job_list *jobs,
                                    const char *reason, int64_t now_ms, kp_error *err);
/* One of a head's `jobs` that is in CI and whole, if the project has no runner to queue for; else
 * NULL. */
KP_CHECKED kp_status job_left_to_ci(const job **out, store_txn *txn, const job_list *jobs,
                                    int64_t now_ms, kp_error *err);
