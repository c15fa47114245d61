/* The suites that ask for an exact instrument. Its figures repeat, so each side runs once. */
#pragma once

#include "runner/measure/scheduler.h"
#include "runner/workspace/side.h"

/* Whether the job needs the instrument on either side. */
bool counting_is_wanted(const scheduler *s, const kp_instrument *instrument,
                        const job_side sides[KP_SIDES]);

/* Appends their results and warnings. It fails if the instrument cannot work here, or if the head
 * asks it of a tool that cannot have it. What does not fit in `budget_ms` is KP_OUT_OF_BUDGET. */
KP_CHECKED kp_status counting_run(const scheduler *s, const kp_instrument *instrument,
                                  kp_measurement *out, const job_side sides[KP_SIDES],
                                  int64_t budget_ms, kp_error *err);
