/* Which job is next, and the lease under which it runs. */
#pragma once

#include "core/model/runner.h"
#include "server/store/jobs.h"

/* For SQL in which `project` is a row: whether the JSON array has all the labels that it requires.
 */
#define HAS_PROJECTS_LABELS(labels)                                  \
    "NOT EXISTS (SELECT value FROM json_each(project.runner_labels)" \
    " EXCEPT SELECT value FROM json_each(" labels "))"

typedef struct {
    int64_t token_id;
    int64_t project_id; /* 0: any. */
    const kp_runner *runner;
    const char *token_hash; /* Of the attempt's own token. */
    int64_t now_ms, until_ms;
} job_claim;

/* Starts the next attempt of the first job that fits the runner; KP_NOT_FOUND if none does. Jobs go
 * by their origin, then to the project with the fewest running, then to the one served longest ago,
 * then by age. */
KP_CHECKED kp_status store_job_claim(int64_t *out_id, store_txn *txn, job_claim claim,
                                     kp_error *err);
/* Starts the next attempt of that very job. */
KP_CHECKED kp_status store_job_start(store_txn *txn, int64_t id, job_claim claim, kp_error *err);
/* KP_NOT_FOUND unless that is the hash of the token of the job's latest attempt. */
KP_CHECKED kp_status store_job_check_token(store_txn *txn, int64_t id, const char *hash,
                                           kp_error *err);
/* Ends the tokens of the attempts that this token claimed. */
KP_CHECKED kp_status store_job_revoke_tokens(store_txn *txn, int64_t token_id, kp_error *err);
/* A NULL `progress` leaves the last. */
KP_CHECKED kp_status store_job_renew(store_txn *txn, int64_t id, int64_t until_ms,
                                     const kp_progress *progress, kp_error *err);
/* Also starts each wait for a runner anew. */
KP_CHECKED kp_status store_job_renew_all(store_txn *txn, int64_t until_ms, kp_error *err);
/* Queues again each job whose lease has run out, or fails it if that was its `most_lost`th. */
KP_CHECKED kp_status store_job_expire(size_t *out_count, store_txn *txn, int64_t now_ms,
                                      int most_lost, kp_error *err);
/* No runner may take a job that is in CI, so it fails once its lease has been over for `grace_ms`.
 */
KP_CHECKED kp_status store_job_expire_in_ci(store_txn *txn, int64_t now_ms, int64_t grace_ms,
                                            kp_error *err);
