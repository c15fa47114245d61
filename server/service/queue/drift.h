/* Steps that are each under the threshold add up unseen. So from time to time, a project's default
 * branch is measured against a tag. */
#pragma once

#include "server/service/service.h"

/* Queues that job for each project where it is due. */
KP_CHECKED kp_status drift_schedule(const service_call *call, kp_error *err);
