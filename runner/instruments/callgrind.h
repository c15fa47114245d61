/* Where a benchmark's instructions and cache misses go, by Callgrind. */
#pragma once

#include "runner/tools/tool.h"

/* Sets the result's value, in cycles, and its profile, or ends it. Those are of one iteration, or
 * for a tool that cannot show its loop, of a whole process. It returns an error only when the job
 * must stop, or the target's watcher says so. */
KP_CHECKED kp_status callgrind_run(kp_result *result, kp_arena *arena, const tool *driver,
                                   const tool_target *target, kp_error *err);
