/* Commits that are older than the project's kernelpace.yml are measured by a later one. */
#pragma once

#include "runner/workspace/source.h"

/* Gives a head with no such file another's, and the paths of its `overlay`. In a bisection or a
 * backfill it does so for the base too. If no lender has one either, the trees stay as they are. */
KP_CHECKED kp_status borrow_configs(job_source *source, kp_measurement *measurement,
                                    kp_arena *arena, const job_request *request, kp_error *err);
