/* Triton, Inductor and XLA time several forms of a kernel, and cache which was the fastest. If each
 * side kept its own choice, a near-tie would become a steady difference between equal code. */
#pragma once

#include "runner/measure/scheduler.h"
#include "runner/workspace/side.h"

/* Call it after a suite's survey, while none of our processes is alive. Wherever both sides' caches
 * hold a choice for the same kernel, the head's is replaced by the base's; nothing ever goes the
 * other way. It then takes the `tuning.` facts out of the environments, and warns of those that
 * still differ. */
KP_CHECKED kp_status tuning_share(scheduler *s, suite_ledger *suite, kp_measurement *measurement,
                                  const job_side sides[KP_SIDES], kp_error *err);
