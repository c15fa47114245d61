/* Benchmarks over time: one's history, many with their recent values, and a branch's trend.
 * A branch that is left NULL is the project's default. */
#pragma once

#include "server/service/history/range.h"
#include "server/service/service.h"
#include "server/store/values.h"

/* A page of points, newest first, amid some of their neighbours: a change near a page's edge shows
 * only against those. */
typedef struct {
    history_source source;
    history_points all;
    size_t first, end; /* Of the page's own. */
} history_page;

/* What `search` leaves NULL must leave only one choice; else KP_INVALID lists them. The page has
 * one point less than its limit, as for any list. */
KP_CHECKED kp_status history_of_benchmark(history_page *out, const service_call *call,
                                          history_search search, history_range range,
                                          store_page page, kp_error *err);

/* Where there is history of the name: on `search->branch`, which it fills in, and then on the
 * branches that were measured lately. */
KP_CHECKED kp_status history_choices(history_sources *out, const service_call *call,
                                     history_search *search, kp_error *err);

/* The newest commits of a branch on one testbed. */
typedef struct {
    const char *branch, *testbed; /* Given or filled in: the testbed with the most recent runs. */
    history_range range;          /* Given. With no `since`, only the newest commits. */
    kp_strings testbeds;
    size_t commits_left_out;   /* Of a long range, between those that it has. */
    history_points moments;    /* For each commit; only from history_window_load. */
    run_list commits;          /* The newest run of each, oldest first. */
    benchmark_list benchmarks; /* Each with a series over the commits. */
} history_window;

/* Of all benchmarks that are not archived, over fewer commits where there are many. */
KP_CHECKED kp_status history_window_load(history_window *window, store_txn *txn, kp_arena *arena,
                                         int64_t project_id, size_t most_commits, kp_error *err);

/* `*out_total` counts the benchmarks that fit, on all pages. */
KP_CHECKED kp_status history_recent(history_window *window, int64_t *out_total,
                                    const service_call *call, benchmark_search search,
                                    store_page page, kp_error *err);

typedef struct {
    const benchmark *benchmark;
    double size;                /* What it is ranked by; for a noisy one, its noise. */
    kp_shift shift;             /* Only of a mover. It is `at` 0 if no one step did it. */
    kp_differences environment; /* What else changed at that step. */
} ranked_benchmark;

typedef KP_LIST(ranked_benchmark) benchmark_ranking;

typedef struct {
    history_window window;
    double *index;                      /* For each commit. */
    benchmark_ranking movers, noisiest; /* The largest first, of those that are still measured. */
} history_trends;

/* Over the benchmarks that are not archived. Set the window's branch and testbed, or not. */
KP_CHECKED kp_status history_trends_of(history_trends *trends, const service_call *call,
                                       int64_t project_id, kp_error *err);
