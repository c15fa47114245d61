/* What reports of a commit against itself say about a machine; docs/calibration.md has the method.
 */
#pragma once

#include "core/base/map.h"
#include "core/compare/report.h"

/* One benchmark in one report. */
typedef struct {
    size_t first_pair;
    size_t most_pairs; /* That the budget would have allowed. */
    double tick;
} calibration_trial;

typedef struct {
    kp_benchmark_id id;
    double threshold;
    size_t false_alarms, inconclusive;
    kp_pairs pairs; /* Of all reports, in order. */
    KP_LIST(calibration_trial) trials;
    double detectable;
} calibration_row;

/* Start it with `{.arena = arena}`. */
typedef struct {
    kp_arena *arena;
    const char *commit, *testbed;
    size_t reports, false_alarms; /* The latter counts reports too. */
    int64_t measuring_ms;
    KP_LIST(calibration_row *) rows;
    kp_id_map by_id;
    kp_warnings warnings; /* The first of each code. */

    /* Set by calibration_finish. A detectable change is a growth in time, as a fraction; it is
     * infinite where none would be found. */
    double upper_bound, detectable;
} calibration;

/* KP_FAILED if anything failed or went unmeasured, since then no alarm could have been raised. */
KP_CHECKED kp_status calibration_add(calibration *self, const kp_report *report, kp_error *err);
/* Needs at least one report. */
void calibration_finish(calibration *self);

kp_str calibration_text(kp_arena *arena, const calibration *self);
kp_str calibration_json(kp_arena *arena, const calibration *self);
