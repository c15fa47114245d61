/* How the GPU's work differs between a row's two untimed runs. */
#pragma once

#include "core/compare/report.h"

/* A side is NULL where it has no such operation. */
typedef struct {
    const kp_gpu_operation *sides[KP_SIDES];
    double added_ns; /* In an iteration, or where those were not counted, in one launch. */
} kp_gpu_change;

typedef KP_LIST(kp_gpu_change) kp_gpu_changes;

bool kp_row_was_traced(const kp_row *row);
/* For a row that was traced: all its operations, those that grew most first. */
kp_gpu_changes kp_row_gpu_changes(kp_arena *arena, const kp_row *row);
/* For such a row: what accounts for its slowdown, or NULL. */
const char *kp_row_gpu_cause(kp_arena *arena, const kp_row *row);
