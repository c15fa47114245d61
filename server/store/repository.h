/* What the server has been told about a project's repository: refs and commits. */
#pragma once

#include "core/model/measurement.h"
#include "server/store/store.h"

/* A NULL `sha` deletes the branch or tag. */
KP_CHECKED kp_status store_ref_set(store_txn *txn, int64_t project_id, const char *name,
                                   const char *sha, kp_error *err);
/* `*out_sha` is NULL if there is no such ref. */
KP_CHECKED kp_status store_ref_get(const char **out_sha, store_txn *txn, int64_t project_id,
                                   const char *name, kp_error *err);

/* Adds the commit, or fills in what was not known of it. */
KP_CHECKED kp_status store_commit_add(store_txn *txn, int64_t project_id, const kp_commit *commit,
                                      kp_error *err);
/* Of an unknown commit it gives just the id. */
KP_CHECKED kp_status store_commit_get(kp_commit *out, store_txn *txn, int64_t project_id,
                                      const char *sha, kp_error *err);
KP_CHECKED kp_status store_commit_parents(kp_strings *out, store_txn *txn, int64_t project_id,
                                          const char *sha, kp_error *err);
/* Changes nothing if the commit has one, or `config` is NULL. */
KP_CHECKED kp_status store_commit_set_config(store_txn *txn, int64_t project_id, const char *sha,
                                             const char *config, kp_error *err);
/* NULL if none is stored. */
KP_CHECKED kp_status store_commit_config(const char **out, store_txn *txn, int64_t project_id,
                                         const char *sha, kp_error *err);
/* That of the branch's newest measured commit which has one, other than `but_sha`; else NULL. */
KP_CHECKED kp_status store_branch_config(const char **out, store_txn *txn, int64_t project_id,
                                         const char *branch, const char *but_sha, kp_error *err);
/* Takes a branch, a tag, a full id, or a prefix of 4 or more digits of a known commit, and after
 * that git's ~N and ^N. KP_INVALID if a prefix fits several. */
KP_CHECKED kp_status store_commit_resolve(const char **out_sha, store_txn *txn, int64_t project_id,
                                          const char *name, kp_error *err);
