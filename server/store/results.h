/* The results of one run, and the benchmarks that they belong to. */
#pragma once

#include "core/base/map.h"
#include "core/model/result.h"
#include "core/stats/trend.h"
#include "server/store/store.h"

typedef struct {
    int64_t id;
    kp_result identity; /* Only its names, group, params and archived are set. */
    const char *unit;   /* Set with the series, unless that has only gaps. */
    kp_series series;
} benchmark;

typedef KP_LIST(benchmark) benchmark_list;

/* Each replaces any result that the run has for its benchmark. */
KP_CHECKED kp_status store_results_add(store_txn *txn, int64_t project_id, int64_t run_id,
                                       const kp_results *results, kp_error *err);
/* Appends to `out->benchmarks`, in the order in which they were added. */
KP_CHECKED kp_status store_results_load(kp_results *out, store_txn *txn, int64_t run_id,
                                        bool with_samples, kp_error *err);
/* Of a result that was loaded without them, in the same transaction. */
KP_CHECKED kp_status store_result_samples(kp_numbers *out, store_txn *txn, int64_t stored_id,
                                          kp_error *err);
KP_CHECKED kp_status store_result_calls(kp_costs *out, store_txn *txn, int64_t stored_id,
                                        kp_error *err);

/* What is NULL or false selects nothing out. */
typedef struct {
    int64_t project_id;
    const char *words; /* Each is somewhere in the suite or name, in either case. */
    const char *name, *suite, *instrument, *group;
    bool without_archived, only_archived;
} benchmark_search;

/* Oldest first. */
KP_CHECKED kp_status store_benchmark_list(benchmark_list *out, store_txn *txn,
                                          benchmark_search search, store_page page, kp_error *err);
KP_CHECKED kp_status store_benchmark_count(int64_t *out, store_txn *txn, benchmark_search search,
                                           kp_error *err);

/* Archives, or brings back, those that fit the pattern; if that is NULL, the one with the id. */
KP_CHECKED kp_status store_benchmark_archive(size_t *out_count, store_txn *txn, int64_t project_id,
                                             const char *pattern, int64_t id, bool archived,
                                             kp_error *err);

/* Gives stored results their values in those runs, which come newest first, as their `history`.
 * A value in another unit is left out. */
KP_CHECKED kp_status store_results_add_history(kp_results *results, store_txn *txn,
                                               const int64_t *run_ids, size_t run_count,
                                               kp_error *err);

/* Properties as a column holds them. */
const char *store_properties_text(kp_arena *arena, const kp_properties *properties);
KP_CHECKED kp_status store_properties_parse(kp_properties *out, kp_arena *arena, const char *text,
                                            kp_error *err);
