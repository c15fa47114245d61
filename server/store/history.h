/* Benchmarks' values along a branch. Runs that a force push dropped are never among them. */
#pragma once

#include "core/model/benchmark_id.h"
#include "core/model/properties.h"
#include "server/store/runs.h"

typedef struct {
    int64_t project_id;
    kp_benchmark_id id;           /* It must have a name. */
    const char *testbed, *branch; /* NULL: any. */
} history_search;

/* One line of history. */
typedef struct {
    int64_t benchmark_id;
    const char *suite, *instrument, *testbed, *branch;
} history_source;

typedef KP_LIST(history_source) history_sources;

/* Appends those that the newest 1,000 results that fit belong to, the fullest first. */
KP_CHECKED kp_status store_history_sources(history_sources *out, store_txn *txn,
                                           history_search search, kp_error *err);

typedef struct {
    int64_t run_id, time_ms;
    const char *sha, *subject, *unit;
    bool higher_is_better;
    double value, low, high;
    kp_properties environment;
} history_point;

typedef KP_LIST(history_point) history_points;

/* Places in history, both included. */
typedef struct {
    int64_t from_ms, until_ms;
} time_span;

/* One point for each commit, from its last run; newest first. The cursor is a run. */
KP_CHECKED kp_status store_history(history_points *out, store_txn *txn, int64_t project_id,
                                   const history_source *source, time_span span, store_page page,
                                   kp_error *err);

/* A cursor that many runs newer than the given one, or 0 if there are no more than that. */
KP_CHECKED kp_status store_history_newer_cursor(int64_t *out, store_txn *txn,
                                                const history_source *source,
                                                const stored_run *cursor, int64_t runs,
                                                kp_error *err);

/* For each of the runs, a point that has no figures. */
KP_CHECKED kp_status store_history_moments(history_points *out, store_txn *txn,
                                           const run_list *runs, kp_error *err);
