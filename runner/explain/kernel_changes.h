/* Compares the kernels of a job's two builds, and finds the benchmarks that launch them. */
#pragma once

#include "runner/measure/scheduler.h"
#include "runner/workspace/side.h"

/* Sets the measurement's `kernels`, while none of the job's processes is alive. `reached` has the
 * suites that the path rules have left. Disassembly that no gate needs takes at most
 * `explaining_ms`. It cannot fail the job: trouble becomes a warning, or leaves a gate unchecked.
 */
void kernel_changes_find(const scheduler *s, const kp_suites reached[KP_SIDES],
                         int64_t explaining_ms);
