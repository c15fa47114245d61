/* What people do with jobs. */
#pragma once

#include "server/service/service.h"
#include "server/store/jobs.h"

KP_CHECKED kp_status job_queue(job *out, const service_call *call, int64_t project_id,
                               kp_job_spec spec, kp_error *err);
/* These give KP_CONFLICT for a job in another state, and refresh the record. */
KP_CHECKED kp_status job_approve(job *held, const service_call *call, kp_error *err);
KP_CHECKED kp_status job_cancel(job *unfinished, const service_call *call, kp_error *err);

KP_CHECKED kp_status job_page(job_list *out, const service_call *call, job_filter filter,
                              store_page page, kp_error *err);
/* The job of a pull request's newest head. */
KP_CHECKED kp_status job_of_pull(job *out, const service_call *call, int64_t project_id,
                                 int64_t number, kp_error *err);
KP_CHECKED kp_status job_log(kp_str *out, const service_call *call, int64_t job_id, int64_t offset,
                             kp_error *err);
