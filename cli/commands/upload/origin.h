/* Which commit some results belong to, from the flags, the CI service and git, in that order. */
#pragma once

#include "cli/commands/upload/ci.h"
#include "runner/git/repo.h"

/* As the user gave them, or NULL. */
typedef struct {
    const char *repo_dir, *commit, *branch, *base, *pull;
} origin_flags;

/* What is not known is NULL or 0. */
typedef struct {
    kp_commit commit;
    const char *measured; /* The commit that was checked out, which may be a merge of `commit`. */
    const char *branch, *base;
    int64_t pull;
    kp_commits ancestors;
    kp_strings tags;
    const char *config;
} origin;

/* Changes to the files at `result_paths` do not count as uncommitted work. */
KP_CHECKED kp_status origin_find(origin *out, kp_arena *arena, const origin_flags *flags,
                                 const ci_job *ci, const kp_strings *result_paths, kp_error *err);
/* Only the commit's id, `measured`, `branch`, `base` and `pull`. False for a checkout that is no
 * part of the job's pull request, unless the user has named it. */
bool origin_place(origin *out, kp_arena *arena, repo *git, repo_revision measured, bool is_named,
                  const ci_job *ci);
