/* One paired job, from two names to a measurement. The daemon and `compare` both run it. */
#pragma once

#include "core/model/job.h"
#include "core/model/measurement.h"
#include "runner/git/repo.h"
#include "runner/observer.h"
#include "runner/probe/gpu.h"
#include "runner/sandbox/sandbox.h"

typedef struct {
    /* The commits come from a mirror of `remote`, or else from the user's repository `local`.
     * There, a spec with no head means the working tree. */
    const char *remote;
    const char *credentials_file; /* For `remote` and its submodules; may be NULL. */
    repo *local;
    bool mirrored; /* An earlier part of the job has fetched the commits. */
    kp_job_spec spec;

    const char *work_dir;   /* Keeps builds and caches between jobs. One job uses it at a time. */
    const gpu *gpu;         /* NULL if there is none. */
    const char *testbed;    /* NULL: the GPU's name, else the CPU's. */
    const sandbox *sandbox; /* NULL: builds and benchmarks run with our rights. */
    bool build_network;     /* Whether builds have the network in it. */
    size_t most_benchmarks; /* A job with more is refused before it is measured; 0: any number. */
    const observer *watcher;
} job_request;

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
