/* Reports are judged afresh from stored pairs each time that they are asked for. */
#pragma once

#include "core/compare/report.h"
#include "server/service/service.h"

/* These give KP_NOT_FOUND for a job that is not done. */
KP_CHECKED kp_status report_of_job(kp_report *out, const service_call *call, int64_t job_id,
                                   kp_error *err);
/* One side's results, with their raw samples. */
KP_CHECKED kp_status results_of_job(kp_results *out, const service_call *call, int64_t job_id,
                                    kp_side side, kp_error *err);

/* `base` and `head` are as users name commits. With no base, it is the head's own report. */
KP_CHECKED kp_status report_of_commits(kp_report *out, const service_call *call, int64_t project_id,
                                       const char *base, const char *head, kp_error *err);
