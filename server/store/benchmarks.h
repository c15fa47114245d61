/* The benchmarks that a project's results belong to. */
#pragma once

#include "core/stats/trend.h"
#include "server/store/runs.h"

/* What became of a benchmark in the newest run that could have measured it. */
typedef enum { LATEST_MEASURED, LATEST_SKIPPED, LATEST_FAILED, LATEST_REMOVED } latest_outcome;
extern const char *const latest_outcome_names[];

typedef struct {
    int64_t id;
    kp_result identity; /* Only its names, group, params and archived are set. */
    const char *unit;   /* Set with the series, unless that has only gaps. */
    kp_series series;
    latest_outcome latest;
} benchmark;

typedef KP_LIST(benchmark) benchmark_list;

/* Finds or adds the benchmark of a result that is about to join the run. It is quicker if
 * `likely_id` is right. */
KP_CHECKED kp_status store_benchmark_save(int64_t *out_id, store_txn *txn, const stored_run *run,
                                          const kp_result *result, int64_t likely_id,
                                          kp_error *err);

/* Gives 0 if there is none. */
KP_CHECKED kp_status store_benchmark_find(int64_t *out_id, store_txn *txn, int64_t project_id,
                                          kp_benchmark_id id, kp_error *err);

/* What is NULL or false selects nothing out. */
typedef struct {
    int64_t project_id;
    const char *words; /* Each is somewhere in the suite or name, in either case. */
    kp_benchmark_id id;
    const char *group;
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

/* Sets `latest` from the run, and `*out_known`, unless the run left the benchmark out on purpose.
 */
KP_CHECKED kp_status store_benchmark_outcome(bool *out_known, benchmark *item, store_txn *txn,
                                             const stored_run *run, kp_error *err);
