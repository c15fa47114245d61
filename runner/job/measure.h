/* Runs a job's instruments, and holds the GPU for those that need it. */
#pragma once

#include "runner/reach/paths.h"

/* Appends each side's results, environment and warnings. */
KP_CHECKED kp_status measure_sides(kp_measurement *out, kp_arena *arena, const job_request *request,
                                   const job_side built[KP_SIDES], const job_change *change,
                                   kp_error *err);

/* What one run of a side gives. It takes at most half of the budget of `job`, and counts toward it.
 */
KP_CHECKED kp_status measure_survey(kp_results *out, kp_arena *arena, const job_request *request,
                                    const job_side *side, kp_measurement *job, kp_error *err);
