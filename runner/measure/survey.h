/* The first, unrecorded run of each suite on each side. It lists the benchmarks, checks their
 * output, warms the caches and shows which libraries are loaded. */
#pragma once

#include "runner/measure/scheduler.h"
#include "runner/workspace/side.h"

/* Adds the sides' suites to the scheduler, and what they show to the measurement. */
KP_CHECKED kp_status survey_suites(scheduler *s, kp_measurement *measurement,
                                   const job_side sides[KP_SIDES], kp_error *err);
