/* Each benchmark's first pair. It also checks outputs, shows which libraries are loaded, and finds
 * whether the change reaches the benchmark, so a live suite needs no survey. */
#pragma once

#include "runner/measure/scheduler.h"

/* Adds the sides' timed suites to the scheduler. */
KP_CHECKED kp_status first_pair_add_suites(scheduler *s, kp_error *err);

/* For a suite that is not yet listed, or that has untried benchmarks. A live suite goes on for a
 * while with one pair of processes, the likeliest to have changed first. Any other is surveyed. */
KP_CHECKED kp_status first_pair_run(scheduler *s, suite_ledger *suite, kp_error *err);
