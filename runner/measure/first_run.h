/* The unrecorded run of one side of a suite, when its benchmarks are not yet known. */
#pragma once

#include "runner/measure/isolation.h"

/* Runs all that are selected, and gives a skipped result for each that is ignored. It fails as a
 * tool's `run` does, where that cannot be laid on single benchmarks. */
KP_CHECKED kp_status first_run(isolation *run, kp_error *err);
