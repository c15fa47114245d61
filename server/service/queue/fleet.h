/* The queue and the runners, as far as one viewer may see them. */
#pragma once

#include "server/service/access/access.h"
#include "server/store/runners.h"

KP_CHECKED kp_status fleet_queue(job_list *out, const service_call *call, project_scope scope,
                                 int64_t limit, kp_error *err);
/* A project's token gets the runners that may serve it, and no job but that project's. */
KP_CHECKED kp_status fleet_runners(runner_list *out, const service_call *call, const token *viewer,
                                   int64_t limit, kp_error *err);

/* Those with a live runner that would take the project's jobs. */
KP_CHECKED kp_status fleet_testbeds(kp_strings *out, const service_call *call, int64_t project_id,
                                    kp_error *err);
