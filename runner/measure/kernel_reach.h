/* Where a suite's programs differ only in their kernels, a trace of the GPU tells which benchmarks
 * launch those. That works for any tool. */
#pragma once

#include "runner/measure/scheduler.h"

/* Call it once the suite's reach is known. It marks the others as unreached, and takes at most a
 * tenth of the time that is left. Without a whole trace it changes nothing. */
KP_CHECKED kp_status kernel_reach_narrow(scheduler *s, suite_ledger *suite, kp_error *err);
