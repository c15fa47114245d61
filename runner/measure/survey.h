/* A first run of a whole suite, one side after the other, for a suite that is not live or whose
 * first pair went wrong. It lists the benchmarks, checks their output, warms the caches, and finds
 * how to run a base whose command the head has changed. */
#pragma once

#include "runner/measure/scheduler.h"

/* The target that runs the suite's timers on that side with those variables. */
tool_target survey_target(const scheduler *s, const job_side *side, const kp_suite *suite,
                          const kp_properties *env);

/* Fills the ledger of a suite that has only its tools and targets. Where the tool times its
 * benchmarks itself, and nothing was compiled or cached, the two runs count as the first pair. */
KP_CHECKED kp_status survey_suite(scheduler *s, suite_ledger *suite, kp_error *err);
