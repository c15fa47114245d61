/* Builds a job's base. One that does not build would leave the head unjudged, so this goes on to
 * the nearest ancestor that does. */
#pragma once

#include "runner/reach/paths.h"

/* A job's two sides, as far as they are built. */
typedef struct {
    job_side sides[KP_SIDES];
    job_change change;
    bool is_spared; /* The path rules leave no suite, so nothing was built. */
    /* What the base measured before the head's `overlay` replaced its benchmarks. */
    kp_results before_overlay;
} built_job;

/* For a job whose head is built. It reads the base's config too. If nothing builds, the base's run
 * has the error of the commit that was asked for. */
KP_CHECKED kp_status base_build(built_job *built, kp_measurement *out, kp_arena *arena,
                                const job_request *request, job_source *source, kp_error *err);

/* An overlay gives both sides the head's benchmarks, so one that the head removes or skips would be
 * missed by both. This gives it back to the base's results. */
void base_restore_removed(const built_job *built, kp_measurement *out, kp_arena *arena);
