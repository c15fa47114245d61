/* Partial and sparse clones, which libgit2 cannot read without the git command's help. */
#pragma once

#include "runner/git/repo.h"
#include "runner/observer.h"

/* Runs a line for sh in the clone. Git never prompts there. It fails as child_wait does. */
KP_CHECKED kp_status repo_run_git(const repo *user, const char *command, const char *const *argv,
                                  const observer *watcher, kp_error *err);
/* In a partial clone, has git fetch what it lacks of the commit's files, as it would for a
 * checkout. That only adds to the clone's objects. */
KP_CHECKED kp_status repo_fetch_missing(const repo *user, const char *sha, const observer *watcher,
                                        kp_error *err);
/* Writes the user's index to `path`, in the one form that libgit2 reads: neither sparse nor split.
 */
KP_CHECKED kp_status repo_expand_index(const repo *user, const char *path, kp_error *err);
