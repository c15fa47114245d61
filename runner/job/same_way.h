/* The base runs by the head's `run` and `env` where it can. Otherwise a head that asks for less
 * work would hide a slowdown. Each side still builds by its own. */
#pragma once

#include "runner/job/side.h"

/* The base's suite with the head's way of running it; NULL if that is its own way, or if the head
 * has no such suite on the same tool. Its environment is the base's `env_of_head`. */
const kp_suite *same_way_suite(kp_arena *arena, const job_side sides[KP_SIDES],
                               const kp_suite *of_base);

/* Says in the report which way the base ran. */
void same_way_warn(kp_measurement *out, kp_arena *arena, const char *suite, bool base_could);
