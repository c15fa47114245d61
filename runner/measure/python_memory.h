/* The peak_memory instrument for Python suites. Each process that times a benchmark gives its peak
 * as a metric, and that becomes a result of its own. */
#pragma once

#include "runner/measure/ledger.h"

/* Whether the sides' peaks so far differ by more than the benchmark's threshold. */
bool python_memory_differs(const ledger_entry *entry);

/* Adds those results to a side's, once all its times are there. `ledger` is NULL if the suite did
 * not run. */
void python_memory_add(kp_results *results, kp_arena *arena, kp_side side, const kp_suite *suite,
                       const suite_ledger *ledger);
