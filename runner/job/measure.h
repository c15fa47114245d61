/* Runs a job's instruments, and holds the GPU for those that need it. */
#pragma once

#include "runner/workspace/side.h"

/* Waits for the GPU, measures the suites of both built sides, and fills in the measurement. */
KP_CHECKED kp_status measure_sides(kp_measurement *out, kp_arena *arena, const job_request *request,
                                   const job_side sides[KP_SIDES], kp_error *err);

/* Runs each suite of one side once, for its benchmarks and a value of each. */
KP_CHECKED kp_status measure_survey(kp_results *out, kp_arena *arena, const job_request *request,
                                    const job_side *side, const kp_policy *policy, kp_error *err);
