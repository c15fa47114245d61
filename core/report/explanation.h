/* Why a row got slower, from what its untimed runs and its kernels' code show. It decides nothing,
 * and claims only what was seen. */
#pragma once

#include "core/compare/report.h"

/* One sentence with no full stop, such as "softmax takes 41 µs, was 23 µs: it now has 11 FP64
 * instructions (softmax.cu:52)". NULL unless the row is slower, and something accounts for that. */
const char *kp_row_cause(kp_arena *arena, const kp_row *row);
/* For a row with no cause: why, if a job tried to find one; else NULL. */
const char *kp_row_unexplained(const kp_row *row);

/* The few functions whose own cost grew most, if the row is slower and has any. */
kp_costs kp_row_growth(kp_arena *arena, const kp_row *row);
const char *kp_row_profile_unit(const kp_row *row);

/* The row's members `cause`, `unexplained`, `grew_most`, `profile_unit` and `gpu_activity`, where
 * it has them. `in_depth` gives all of the activity, and `calls` too. */
void kp_row_explanation_write(kp_writer *writer, const kp_row *row, bool in_depth);
