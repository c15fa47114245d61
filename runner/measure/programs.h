/* What a suite's first processes show of themselves: their libraries, and whether they had the GPU.
 */
#pragma once

#include "runner/measure/scheduler.h"

/* Has the target's processes record their libraries and their launches. Gives the folder of the
 * record, which is `name` in the side's scratch folder. */
KP_CHECKED kp_status programs_trace(const char **out_dir, tool_target *target, scheduler *s,
                                    kp_arena *scratch, suite_ledger *suite, kp_side side,
                                    const char *name, kp_error *err);
/* Adds what they showed to the side's environment and to the suite. None of them may be alive. */
void programs_describe(scheduler *s, kp_arena *scratch, suite_ledger *suite, kp_side side,
                       const kp_results *results, const char *trace_dir);
