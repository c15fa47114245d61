/* What the commands that measure the user's own repository share. */
#pragma once

#include "cli/settings.h"
#include "runner/job/job.h"

/* Start it zeroed. */
typedef struct {
    job_request request;
    const char *repo_dir, *gpu_choice;
} local_job;

#define LOCAL_PLACE_FLAGS(job)                                                              \
    {"--repo", "DIR", "The repository (default: this folder's)", .value = &(job).repo_dir}, \
        GPU_FLAG((job).gpu_choice),                                                         \
    {                                                                                       \
        "--work", "DIR", "Where builds are kept (default: in ~/.cache/kernelpace)",         \
            .value = &(job).request.work_dir                                                \
    }

#define LOCAL_JOB_FLAGS(job)                                                     \
    {"--filter", "PATTERN", "Only the benchmarks that fit; * and ? are special", \
     .value = &(job).request.spec.filter},                                       \
        LOCAL_PLACE_FLAGS(job)

/* Gives the request its repository, work folder and GPU. */
KP_CHECKED kp_status local_job_open(local_job *job, kp_arena *arena, kp_error *err);
