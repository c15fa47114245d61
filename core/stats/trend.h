/* How benchmarks have moved along a branch. A change is one of speed, so slower is negative. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum { KP_SHIFT_WINDOW = 20, KP_NOISE_WINDOW = 30 };

/* One value for each commit, oldest first. What has no logarithm, such as NaN, is a gap. */
typedef struct {
    double *values;
    size_t count;
    bool higher_is_better;
} kp_series;

/* Fills `out` with one index of speed for each of the `commits`, starting at 1. Each step is the
 * geometric mean of the changes of the benchmarks that were there before it and still are, so one
 * that comes or goes moves nothing. A benchmark keeps its value across a gap. The commits after
 * `last_complete` were measured in part, so what they lack has not gone. */
void kp_speed_index(double *out, size_t commits, const kp_series *series, size_t series_count,
                    size_t last_complete);

/* The median size of the change from one value to the next, over the newest KP_NOISE_WINDOW. A
 * lasting change does not raise it. NaN with too few values to tell. */
double kp_series_noise(const kp_series *series);

typedef struct {
    size_t at;            /* The first commit on the new level. */
    double before, after; /* The median of each level. */
    double change;
} kp_shift;

/* Divides the newest KP_SHIFT_WINDOW values into the two levels that fit best. False if they are
 * no further apart than the noise explains, or if it has been at the new one twice before. */
bool kp_series_shift(kp_shift *out, const kp_series *series);

/* From the level of its first values to that of its last, however slowly it got there. False if
 * they are no further apart than the noise explains. `at` is where its largest step towards the new
 * level is, or 0 if no step makes up half of the change. */
bool kp_series_drift(kp_shift *out, const kp_series *series);
