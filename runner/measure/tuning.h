/* Triton, Inductor and XLA time several forms of a kernel, and cache which was the fastest. If each
 * side kept its own choice, a near-tie would become a steady difference between equal code. */
#pragma once

#include "runner/measure/scheduler.h"

/* Call it after some benchmarks have had their first run, while none of our processes is alive.
 * Wherever both sides' caches hold a choice for the same kernel, the head's is replaced by the
 * base's, and their pairs are dropped; nothing ever goes the other way. It then takes the `tuning.`
 * facts out of the environments, and warns of those that still differ. */
KP_CHECKED kp_status tuning_share(scheduler *s, suite_ledger *suite, const ledger_entries *tried,
                                  kp_error *err);
