/* The live schedule, after a benchmark's first pair. */
#pragma once

#include "runner/measure/scheduler.h"

/* Gives each of `wanted` one more pair, as far as the time lasts. Where the machine can start
 * several pairs as fast as one, it gives each up to as many as its next look needs. */
KP_CHECKED kp_status live_round(scheduler *s, suite_ledger *suite, const ledger_entries *wanted,
                                kp_error *err);
