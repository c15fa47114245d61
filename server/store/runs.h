/* Runs, without their results. */
#pragma once

#include "core/model/measurement.h"
#include "server/store/store.h"

/* What does not apply is NULL or 0. The schema explains each field. */
typedef struct {
    int64_t id, project_id;
    const char *sha, *testbed;
    bool uploaded;
    const char *branch;
    int64_t pull;
    const char *base;
    bool partial, force_pushed;
    int64_t time_ms;
    const char *error;
    bool unavailable, spared, detached;
    int64_t samples_ms; /* Only for saving. */
    bool has_results;   /* Set on reading. Unaffected ones do not count. */
} stored_run;

typedef KP_LIST(stored_run) run_list;

/* Inserts if `id` is 0, and then sets it. The commit must be stored. */
KP_CHECKED kp_status store_run_save(stored_run *record, store_txn *txn,
                                    const kp_properties *environment, kp_error *err);
KP_CHECKED kp_status store_run_set_testbed(store_txn *txn, int64_t id, const char *testbed,
                                           kp_error *err);
/* When results last came in for that head of a pull request; 0 if that is not known. */
KP_CHECKED kp_status store_runs_last_arrival(int64_t *out_ms, store_txn *txn, int64_t project_id,
                                             int64_t pull, const char *sha, kp_error *err);
KP_CHECKED kp_status store_run_get(stored_run *out, store_txn *txn, int64_t id, kp_error *err);
KP_CHECKED kp_status store_run_load(kp_run *out, store_txn *txn, int64_t id, bool with_samples,
                                    kp_error *err);
KP_CHECKED kp_status store_run_environment(kp_properties *out, store_txn *txn, int64_t id,
                                           kp_error *err);

/* The most useful first: one with results, an upload, a complete one, one that spared nothing, the
 * newest. */
KP_CHECKED kp_status store_runs_of_commit(run_list *out, store_txn *txn, int64_t project_id,
                                          const char *sha, kp_error *err);

typedef struct {
    int64_t project_id;
    const char *branch;
    const char *testbed;     /* NULL: any. */
    const stored_run *up_to; /* NULL: the newest. */
    bool with_force_pushed;  /* And with those whose results are all unaffected. */
    int64_t from_ms;         /* 0: any. */
    int64_t limit;
} branch_window;

/* The runs that have results, newest first. A commit may have several. */
KP_CHECKED kp_status store_runs_of_branch(run_list *out, store_txn *txn, branch_window window,
                                          kp_error *err);
/* Marks, or clears, the commit's runs on that branch. */
KP_CHECKED kp_status store_runs_set_force_pushed(store_txn *txn, int64_t project_id,
                                                 const char *branch, const char *sha, bool pushed,
                                                 kp_error *err);
