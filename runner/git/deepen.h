/* CI services clone little. These fetch from "origin" what the user's clone lacks of its history,
 * and change neither its files nor its own branches. KP_UNAVAILABLE if git cannot fetch. */
#pragma once

#include "runner/git/repo.h"
#include "runner/observer.h"

/* The commit, and enough of its ancestors for a job's history and for a base that falls back. */
KP_CHECKED kp_status deepen_commit(repo *user, const char *sha, const observer *watcher,
                                   kp_error *err);
/* Until it is certain whether `older` is an ancestor of `sha`. */
KP_CHECKED kp_status deepen_to_ancestor(bool *out_is_ancestor, repo *user, const char *sha,
                                        const char *older, const observer *watcher, kp_error *err);
/* Until no commit that the clone lacks could be a better merge base. */
KP_CHECKED kp_status deepen_to_merge_base(const char **out, repo *user, const char *a,
                                          const char *b, const observer *watcher, kp_error *err);
/* The tip of origin's branch. A clone that is not shallow is believed, if it has one. */
KP_CHECKED kp_status deepen_branch(const char **out_sha, repo *user, const char *branch,
                                   const observer *watcher, kp_error *err);
/* As repo_resolve, but a full id or a branch may also be origin's. A branch loses its "origin/". */
KP_CHECKED kp_status deepen_revision(repo_revision *out, repo *user, const char *name,
                                     const observer *watcher, kp_error *err);
