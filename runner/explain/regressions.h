/* The untimed runs that show why benchmarks got slower. They go worst first, and end at
 * `deadline_ms`. What they see, or why they could not, goes into the profiles of the job's results.
 * They return an error only if the job is cancelled. */
#pragma once

#include "runner/measure/scheduler.h"

/* Traces the GPU, and profiles Python. Call it with the device held. The kernels that it sees join
 * their suite's `launches`. */
KP_CHECKED kp_status regressions_trace(scheduler *s, int64_t deadline_ms, kp_error *err);
/* Profiles native code on the CPU, which disturbs no timing. */
KP_CHECKED kp_status regressions_simulate(scheduler *s, int64_t deadline_ms, kp_error *err);
