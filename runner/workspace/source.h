/* Finds the two commits of a job, and what each is built from. */
#pragma once

#include "runner/git/remote.h"
#include "runner/job/job.h"

typedef struct {
    repo *objects;               /* Ours; it can read both trees. */
    repo *names;                 /* Has the branches and tags. */
    const char *trees[KP_SIDES]; /* With submodules and LFS files in their places. */
    const char *work_dir;
    const remote *project; /* NULL for the user's own repository. */
} job_source;

/* Fetches if need be, and gives the repository that has the job's names. */
KP_CHECKED kp_status source_open(repo **out, kp_arena *arena, const job_request *request,
                                 kp_error *err);

/* Fetches if need be, and fills in each run's commit, branch and dirty. With no base to be had,
 * that run's commit and tree stay NULL. */
KP_CHECKED kp_status source_find(job_source *out, kp_measurement *measurement, kp_arena *arena,
                                 const job_request *request, const char *work_dir, kp_error *err);

/* Makes another commit the base, as source_find would have. The run keeps its branch and its
 * machine. */
KP_CHECKED kp_status source_move_base(job_source *source, kp_measurement *measurement,
                                      kp_arena *arena, const job_request *request, const char *sha,
                                      kp_error *err);

/* Reads a commit, whose files can then be read too. */
KP_CHECKED kp_status source_commit(kp_commit *out, const char **out_tree, const job_source *source,
                                   const job_request *request, const char *sha, kp_error *err);
