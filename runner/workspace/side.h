/* One side of a job on disk: its checkout, its build and its suites. In the work folder:
 *
 *     include/      the harness
 *     ccache/       compiled objects, for both sides
 *     mirror.git/
 *     records/      what suites opened in earlier jobs
 *     base/, head/  each with source/, git/, cache/, scratch/ and the stamp of a finished build
 *     base.untrusted/, head.untrusted/   the same, while a stranger's job runs
 *
 * The two sides' paths have the same length, as that moves the stack and with it CPU times. */
#pragma once

#include "core/config/config.h"
#include "runner/workspace/source.h"

typedef struct {
    kp_side side;
    const char *work_dir;
    const char *folder; /* Ends with a slash. */
    bool trusted;       /* What it compiles may serve later jobs. */
    kp_config config;
    const char *config_text; /* Set on the head. */
    const char *commit, *tree;

    /* Set by side_build. */
    sandbox *box; /* May be NULL. */
    const char *checkout, *scratch_dir;
    kp_properties env;
    kp_suites suites; /* With each `each` expanded. */

    /* Its environment with both sides' `env`. Empty on a head where that would add nothing. */
    kp_properties shared_env;
} job_side;

/* Builds the side from a clean checkout, unless its last build is of the same tree and recipe, and
 * adds its compilers to the run. If the commit does not build, that goes into `run->error` and the
 * side has no suites. */
KP_CHECKED kp_status side_build(job_side *side, kp_run *run, kp_arena *arena,
                                const job_request *request, const job_source *source,
                                kp_error *err);

/* What the commands of a side that has been built see, with `written` as the `env` of its file. */
kp_properties side_environment(kp_arena *arena, const job_side *side, const job_request *request,
                               const kp_properties *written);
