/* Which runners are alive, and the jobs that wait for one. */
#pragma once

#include "server/store/jobs.h"

KP_CHECKED kp_status store_runner_seen(store_txn *txn, job_claim claim, kp_error *err);
/* The testbeds that have a live runner which may serve the project. */
KP_CHECKED kp_status store_testbeds(kp_strings *out, store_txn *txn, int64_t project_id,
                                    int64_t now_ms, kp_error *err);

/* Gives each queued job that no live runner could take that as its reason, and clears the others.
 */
KP_CHECKED kp_status store_mark_stranded(store_txn *txn, int64_t now_ms, kp_error *err);
/* Fails those that have been marked for longer than `wait_ms`. */
KP_CHECKED kp_status store_fail_stranded(store_txn *txn, int64_t wait_ms, int64_t now_ms,
                                         kp_error *err);
