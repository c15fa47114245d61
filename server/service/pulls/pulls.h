/* Keeps a pull request's jobs in step with its state on the forge. */
#pragma once

#include "server/forge/forge.h"
#include "server/service/pulls/intake.h"
#include "server/store/jobs.h"
#include "server/store/pulls.h"

KP_CHECKED kp_status pull_follow(const intake *in, const forge_pull *now, kp_error *err);

/* Queues its head, or holds it if that is a fork's and has not been approved. With no `filter`, the
 * job replaces the earlier ones. The caller saves the pull request. */
KP_CHECKED kp_status pull_measure(const intake *in, pull_request *pull, const char *filter,
                                  kp_sparing sparing, kp_error *err);
/* Why an open pull request that is not wanted is not measured. */
const char *pull_why_unwanted(kp_arena *arena, const project *owner);
