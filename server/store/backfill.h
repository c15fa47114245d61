/* What a backfill asks of runs and jobs. */
#pragma once

#include "server/store/jobs.h"

/* Whether the job's head has complete results on its branch and testbed, or a backfill's job that
 * is about to give them. */
KP_CHECKED kp_status store_backfill_covers(bool *out, store_txn *txn, const job *wanted,
                                           kp_error *err);
/* Moves to the job's `place_ms` those runs of its head and branch that are at `time_ms`. */
KP_CHECKED kp_status store_backfill_place(store_txn *txn, const job *wanted, int64_t time_ms,
                                          kp_error *err);
KP_CHECKED kp_status store_backfill_cancel(size_t *out_count, store_txn *txn, int64_t project_id,
                                           int64_t now_ms, kp_error *err);
