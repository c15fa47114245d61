/* Running a job again. */
#pragma once

#include "server/service/pulls/intake.h"
#include "server/service/service.h"
#include "server/store/jobs.h"
#include "server/store/projects.h"

/* Adds a job like one that has ended. One that a forge's event queued is run again on every
 * testbed, as it replaces the commit's verdict, and a fork's is held unless its commit has been
 * approved. KP_CONFLICT if the like is under way, or its pull request has moved on or is closed. */
KP_CHECKED kp_status job_retry(job *out, const service_call *call, const project *owner,
                               const job *ended, kp_error *err);
KP_CHECKED kp_status job_retry_in(const intake *in, const job *ended, kp_error *err);
