/* Makes two runs of one, to compare its benchmarks with each other. A pair gets one name, with "*"
 * where they differed. Strings are borrowed from the results. */
#pragma once

#include "core/model/measurement.h"

/* Fills the runs of `out`, and warns of what has no partner. `axis` is "NAME=BASE,HEAD" for a
 * parameter, or "BASE,HEAD" for words of the names. KP_INVALID lists what the results do have. */
KP_CHECKED kp_status kp_axis_split(kp_measurement *out, kp_arena *arena, const kp_run *whole,
                                   const char *axis, kp_error *err);

/* The same for results that stand in two lists, such as "Before" and "After". */
KP_CHECKED kp_status kp_axis_split_notes(kp_measurement *out, kp_arena *arena, const kp_run *whole,
                                         kp_error *err);
