/* Finds the two commits of a job, and what each is built from. */
#pragma once

#include "runner/git/remote.h"
#include "runner/request.h"

typedef struct {
    repo *objects;               /* Ours; it can read both trees. */
    repo *names;                 /* Has the branches and tags. */
    const char *trees[KP_SIDES]; /* Once complete, with submodules and LFS files. */
    const char *work_dir;
    const remote *project; /* NULL for the user's own repository. */
} job_source;

/* Brings the mirror in `work_dir` up to date, and opens it. */
KP_CHECKED kp_status source_open_mirror(repo **out, kp_arena *arena, const job_request *request,
                                        const char *work_dir, kp_error *err);

/* Fetches if need be, and fills in each run's commit, branch and dirty. With no base to be had,
 * that run's commit and tree stay NULL. */
KP_CHECKED kp_status source_find(job_source *out, kp_measurement *measurement, kp_arena *arena,
                                 const job_request *request, const char *work_dir, kp_error *err);

/* Checks that the trees are safe to check out, and adds their submodules and LFS files. */
KP_CHECKED kp_status source_complete(job_source *source, kp_measurement *measurement,
                                     kp_arena *arena, const job_request *request, kp_error *err);

/* Makes another commit the base, found and completed. The run keeps its branch and its
 * machine. */
KP_CHECKED kp_status source_move_base(job_source *source, kp_measurement *measurement,
                                      kp_arena *arena, const job_request *request, const char *sha,
                                      kp_error *err);

/* Reads a commit, whose files can then be read too. */
KP_CHECKED kp_status source_commit(kp_commit *out, const char **out_tree, const job_source *source,
                                   const job_request *request, const char *sha, kp_error *err);
