/* The suites that ask for cpu_simulation. Counts repeat, so each side runs once, with no pairs. */
#pragma once

#include "runner/measure/scheduler.h"
#include "runner/workspace/side.h"

/* Appends their results and warnings. It fails if there is no valgrind, or if the head asks this
 * of a tool that cannot have it. What does not fit in `budget_ms` is KP_OUT_OF_BUDGET. */
KP_CHECKED kp_status simulate_suites(const scheduler *s, kp_measurement *out,
                                     const job_side sides[KP_SIDES], int64_t budget_ms,
                                     kp_error *err);
