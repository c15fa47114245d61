/* The alternating schedule: one whole process of one side, then one of the other. A large suite
 * goes in chunks, so that its pairs are close in time and the budget is kept. */
#pragma once

#include "runner/measure/scheduler.h"

/* Gives each of `wanted` one more pair, or a run on the one side that has it. It starts, in their
 * order, only those that it expects to end by `until_ms`, sets `*progressed` if that is anything,
 * and leaves the rest in `wanted`. */
KP_CHECKED kp_status alternating_round(bool *progressed, scheduler *s, suite_ledger *suite,
                                       ledger_entries *wanted, int64_t until_ms, kp_error *err);

/* Records what one process of each side gave. */
void alternating_record_pair(scheduler *s, suite_ledger *suite, ledger_entry *entry,
                             const kp_result results[KP_SIDES], throttling throttle);
