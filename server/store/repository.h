/* What the server has been told about a project's repository: deliveries, pull requests, refs and
 * commits. */
#pragma once

#include "core/model/measurement.h"
#include "server/store/store.h"

typedef struct {
    int64_t project_id, number;
    int64_t job_id;       /* The job of its newest head. */
    const char *old_head; /* The head that this one replaced; may be NULL. */
    int64_t updated_ms;   /* By the forge's clock. */
} pull_request;

/* KP_CONFLICT if it has been added before. */
KP_CHECKED kp_status store_delivery_add(store_txn *txn, int64_t project_id, const char *id,
                                        int64_t now_ms, kp_error *err);

KP_CHECKED kp_status store_pull_get(pull_request *out, store_txn *txn, int64_t project_id,
                                    int64_t number, kp_error *err);
KP_CHECKED kp_status store_pull_save(store_txn *txn, const pull_request *pull, kp_error *err);

/* A NULL `sha` deletes the branch or tag. */
KP_CHECKED kp_status store_ref_set(store_txn *txn, int64_t project_id, const char *name,
                                   const char *sha, kp_error *err);
KP_CHECKED kp_status store_commit_add(store_txn *txn, int64_t project_id, const kp_commit *commit,
                                      kp_error *err);
/* Takes a branch, a tag, a full id, or a prefix of 4 or more digits of a measured commit.
 * KP_INVALID if a prefix fits several. */
KP_CHECKED kp_status store_commit_resolve(const char **out_sha, store_txn *txn, int64_t project_id,
                                          const char *name, kp_error *err);
