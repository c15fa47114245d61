/* Decides what to measure next, round after round, until all has settled or the budget ends. */
#pragma once

#include "runner/measure/scheduler.h"

/* Times the sides' suites for at most `budget_ms`, and appends their results. With no `pairs`, each
 * gets only its first run. A job with over `most_benchmarks` of the request is KP_INVALID. */
KP_CHECKED kp_status rounds_run(scheduler *s, int64_t budget_ms, bool pairs, kp_error *err);
