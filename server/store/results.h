/* The results of one run. */
#pragma once

#include "server/store/runs.h"

/* Each replaces any result that the run has for its benchmark. The run must be saved, and the
 * results summarised. */
KP_CHECKED kp_status store_results_add(store_txn *txn, const stored_run *run,
                                       const kp_results *results, kp_error *err);
/* Appends to `out->benchmarks`, in the order in which they were added. */
KP_CHECKED kp_status store_results_load(kp_results *out, store_txn *txn, int64_t run_id,
                                        bool with_samples, kp_error *err);
/* Gives a result that was loaded without them its samples and calls, in the same transaction. */
KP_CHECKED kp_status store_result_add_samples(kp_result *result, store_txn *txn, kp_error *err);
