/* The values of many runs at once, from the copy that each run keeps in one piece. */
#pragma once

#include "server/store/benchmarks.h"

/* Makes the copy anew from the run's results. */
KP_CHECKED kp_status store_values_renew(store_txn *txn, int64_t run_id, kp_error *err);
/* The same for every run that has values and no copy of them. */
KP_CHECKED kp_status store_values_restore(store_txn *txn, kp_error *err);

typedef struct {
    int64_t id;
    size_t place; /* Of its commit, in a series. */
} placed_run;

typedef KP_LIST(placed_run) placed_runs;

/* Gives stored results their values at that many commits, oldest first, as their `history`. The
 * runs come newest first, and place 0 is the newest commit's. The first run to have a value sets
 * it. A value in another unit is left out. */
KP_CHECKED kp_status store_results_add_history(kp_results *results, store_txn *txn,
                                               const placed_runs *runs, size_t commits,
                                               kp_error *err);

/* Gives each benchmark, which must be in the order of their ids, its `unit` and a `series` over
 * that many commits. The runs come newest first, and the first to have a value sets it. A value in
 * another unit than the newest is left out. */
KP_CHECKED kp_status store_series_load(benchmark_list *benchmarks, store_txn *txn,
                                       const placed_runs *runs, size_t commits, kp_error *err);
