/* The queue and the runners, as far as one viewer may see them. */
#pragma once

#include "server/service/access/access.h"
#include "server/store/runners.h"

/* The grant's project; without one, all that its token may read. */
job_scope fleet_scope(const access_grant *grant);

KP_CHECKED kp_status fleet_queue(job_list *out, const service_call *call, job_scope scope,
                                 int64_t limit, kp_error *err);
/* A project's token gets the runners that may serve it, and no job but that project's. */
KP_CHECKED kp_status fleet_runners(runner_list *out, const service_call *call, const token *viewer,
                                   int64_t limit, kp_error *err);
