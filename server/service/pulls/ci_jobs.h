/* Jobs that a CI job starts with an upload token, and measures itself; see docs/ci.md. */
#pragma once

#include "core/model/measurement.h"
#include "server/service/service.h"
#include "server/store/jobs.h"
#include "server/store/projects.h"
#include "server/store/tokens.h"

/* Takes the origin, pull, title, testbed, runner, ci_run and spec of `asked`, whose head is `head`.
 * It replaces the earlier runs of the same job. KP_CONFLICT if the forge tells of another base
 * branch, if a fork's head awaits approval, or if another job of its matrix has that testbed. */
KP_CHECKED kp_status ci_job_start(kp_lease *out, const service_call *call, const project *owner,
                                  const token *holder, job asked, const kp_commit *head,
                                  kp_error *err);
