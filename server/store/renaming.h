/* Giving a benchmark another name, or its history to the benchmark that has that name. */
#pragma once

#include "core/model/benchmark_id.h"
#include "server/store/store.h"

/* KP_CONFLICT if another has that name in that suite. */
KP_CHECKED kp_status store_benchmark_rename(store_txn *txn, int64_t id, kp_benchmark_id to,
                                            kp_error *err);

/* KP_CONFLICT if some run has a value of both, as they are then two benchmarks. */
KP_CHECKED kp_status store_benchmarks_check_apart(store_txn *txn, int64_t from_id, int64_t into_id,
                                                  kp_error *err);

/* Moves the results of a few runs. With the last of them the benchmark goes, and `*out_done` is
 * set. */
KP_CHECKED kp_status store_benchmark_merge_some(bool *out_done, store_txn *txn, int64_t from_id,
                                                int64_t into_id, kp_error *err);
