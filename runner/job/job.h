/* One paired job, from two names to a measurement. The daemon and `compare` both run it. */
#pragma once

#include "runner/request.h"

/* Fetches if need be, and gives the repository that has the request's branches and tags. */
KP_CHECKED kp_status job_open_repository(repo **out, kp_arena *arena, const job_request *request,
                                         kp_error *err);

/* What the commits do wrong, such as a failed build or a crash, is part of the measurement.
 * An error means that there is none: KP_INVALID for a bad request or the head's kernelpace.yml. */
KP_CHECKED kp_status job_run(kp_measurement *out, kp_arena *arena, const job_request *request,
                             kp_error *err);

typedef struct {
    size_t count;
    const observer *watcher; /* Watches the measuring; the request's watches the builds. */
    /* Gets each measurement, which lives as long as `scratch`. An error ends the series. */
    kp_status (*take)(void *context, kp_arena *scratch, const kp_measurement *measurement,
                      kp_error *err);
    void *context;
} job_series;

/* Builds as job_run does, then measures again and again, taking the GPU anew each time. */
KP_CHECKED kp_status job_repeat(kp_arena *arena, const job_request *request,
                                const job_series *series, kp_error *err);
