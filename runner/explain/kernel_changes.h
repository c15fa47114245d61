/* Compares the kernels of a job's two builds, and finds the benchmarks that launch them. */
#pragma once

#include "runner/measure/scheduler.h"
#include "runner/workspace/side.h"

/* Sets `out->kernels` after the survey, while none of the job's processes is alive. It cannot fail
 * the job: trouble becomes a warning. */
void kernel_changes_find(kp_measurement *out, const scheduler *s, const job_side sides[KP_SIDES]);
