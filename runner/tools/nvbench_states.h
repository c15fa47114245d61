/* NVBench's states: how its list spells them, and how its command line selects them. */
#pragma once

#include "core/model/result.h"

/* The states in the output of --jsonlist-benches. That does not say which benchmarks have no
 * device, so their names differ from a run's; `group` and `params` are the same. */
KP_CHECKED kp_status nvbench_states_list(kp_results *out, kp_arena *arena, const kp_json *listing,
                                         kp_error *err);

/* Whether -b can name each benchmark of this result file or list. It takes the first of two with
 * one name, and reads a name that starts with a digit as a position. Nor can any flag tell apart
 * two states that are spelt alike. */
bool nvbench_can_select(kp_arena *arena, const kp_json *file, const kp_results *states);
/* Appends the flags that run these states, and as few others as can be. */
void nvbench_states_select(kp_strings *flags, kp_arena *arena, const kp_result *states,
                           size_t count);

/* Equal for the same state, whatever its name. */
const char *nvbench_state_key(kp_arena *arena, const kp_result *state);
