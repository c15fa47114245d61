/* The base runs by the head's `run` and `env` where it can. Otherwise a head that asks for less
 * work would hide a slowdown. Each side still builds by its own. */
#pragma once

#include "runner/workspace/side.h"

/* Sets `shared_env`: the head's variables, and those that only the base names. Without the latter,
 * a variable that is renamed or dropped would leave one side to its own default. */
void same_way_share_env(job_side sides[KP_SIDES], kp_arena *arena, const job_request *request);

/* The base's suite with the head's way of running it; NULL if that is its own way, or if the head
 * has no such suite on the same tool. Its environment is the base's `shared_env`. */
const kp_suite *same_way_suite(kp_arena *arena, const job_side sides[KP_SIDES],
                               const kp_suite *of_base);

/* Says in the report which way the base ran. */
void same_way_warn(kp_measurement *out, kp_arena *arena, const char *suite, bool base_could);
