/* Where a series moved to a new level, by Fearnhead and Rigaill's "Changepoint Detection in the
 * Presence of Outliers": the partition with the least biweight loss, and a penalty for each change.
 * One value can cost only so much, so a lone outlier never pays for a level of its own.
 * A step between two levels that the series keeps hopping between is left out. */
#pragma once

#include "core/base/arena.h"

typedef struct {
    size_t index;            /* Of the first value at the new level. */
    size_t earliest, latest; /* Where that may be instead, given the noise. */
    double before, after;    /* The medians of the two levels. */
} kp_change_point;

typedef KP_LIST(kp_change_point) kp_change_points;

/* `values` are oldest first. Those that are not above zero count as outliers. */
kp_change_points kp_find_change_points(kp_arena *arena, const double *values, size_t count);
