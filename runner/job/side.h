/* One side of a job on disk: its checkout, its build and its suites. In the work folder:
 *
 *     include/      the harness
 *     mirror.git/
 *     base/, head/  each with source/, git/, cache/, scratch/ and a stamp of the last build
 *     base.untrusted/, head.untrusted/   the same, while a stranger's job runs
 *
 * The two sides' paths have the same length, as that moves the stack and with it CPU times. */
#pragma once

#include "core/config/config.h"
#include "runner/job/source.h"

typedef struct {
    kp_side side;
    kp_config config;
    const char *commit, *tree;
    const char *folder; /* Ends with a slash. */

    /* Set by side_build. */
    sandbox *box; /* May be NULL. */
    const char *checkout, *scratch_dir;
    kp_properties env;
    kp_suites suites; /* With each `each` expanded. */
} job_side;

/* Checks out and builds a side whose first five fields are set, and adds its compilers to the run.
 * If the commit does not build, that goes into `run->error` and the side has no suites. */
KP_CHECKED kp_status side_build(job_side *side, kp_run *run, kp_arena *arena,
                                const job_request *request, const job_source *source,
                                const char *work_dir, kp_error *err);
