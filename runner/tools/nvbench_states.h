/* NVBench's states: how its list spells them, and how its command line selects them. */
#pragma once

#include "core/model/result.h"

/* `listing` is the output of --jsonlist-benches, which does not say which benchmarks are CPU-only.
 * A result file does, even with no states. These flags give one, for each benchmark with an axis.
 */
kp_strings nvbench_select_no_states(kp_arena *arena, const kp_json *listing);
/* The listed states, named as a run names them. `empty_run` is that result file, or NULL. What it
 * lacks is taken to run on the GPU. */
KP_CHECKED kp_status nvbench_states_list(kp_results *out, kp_arena *arena, const kp_json *listing,
                                         const kp_json *empty_run, kp_error *err);

/* Whether -b can name each benchmark of this result file or list. It takes the first of two with
 * one name, and reads a name that starts with a number as a position. Nor can any flag tell apart
 * two states that are spelt alike. */
bool nvbench_can_select(kp_arena *arena, const kp_json *file, const kp_results *states);
/* Appends the flags that run these states, and as few others as can be. */
void nvbench_states_select(kp_strings *flags, kp_arena *arena, const kp_result *states,
                           size_t count);

/* Equal for the same state, whatever its name. */
const char *nvbench_state_key(kp_arena *arena, const kp_result *state);
