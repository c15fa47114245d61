/* The cpu_simulation instrument: a suite's command under Callgrind, in one fresh process for each
 * benchmark, so that no count depends on which others there are. */
#pragma once

#include "runner/tools/tool.h"

/* As in "valgrind-3.19.0". KP_FAILED if the target's commands cannot start it. */
KP_CHECKED kp_status callgrind_version(const char **out, kp_arena *arena, const tool_target *target,
                                       kp_error *err);
bool callgrind_takes(const tool *driver);
/* The suite's benchmarks, with no figures. KP_FAILED or KP_TIMEOUT if its program does not start.
 */
KP_CHECKED kp_status callgrind_list(kp_results *out, kp_arena *arena, const tool *driver,
                                    const tool_target *target, kp_error *err);
/* Fills in a listed result, or ends it. It returns an error only when the whole job must stop. */
KP_CHECKED kp_status callgrind_count(kp_result *result, kp_arena *arena, const tool *driver,
                                     const tool_target *target, kp_error *err);
