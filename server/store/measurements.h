/* A paired job's outcome: two runs, and what joins them. */
#pragma once

#include "core/model/measurement.h"
#include "server/store/jobs.h"

KP_CHECKED kp_status store_measurement_add(store_txn *txn, const job *owner,
                                           const kp_measurement *measurement, int64_t now_ms,
                                           kp_error *err);
KP_CHECKED kp_status store_measurement_load(kp_measurement *out, store_txn *txn, int64_t job_id,
                                            bool with_samples, kp_error *err);

/* The base's is 0 if it has none. */
KP_CHECKED kp_status store_measurement_runs(int64_t out_ids[KP_SIDES], store_txn *txn,
                                            int64_t job_id, kp_error *err);

typedef struct {
    int64_t project_id;
    const char *head_sha, *testbed;
    const char *base_sha;
    const char *base_branch; /* Also fits a job that measured where the head left this branch. */
    /* With neither of those, it seeks the head's own verdict. A job of two commits that someone
     * chose gives that only if its base is the parent, or for a branch the default branch. */
    const char *parent_sha, *default_branch;
    bool takes_any_base;
} measurement_search;

/* Prefers the very base, then a run with no filter, then a runner's, then the newest. 0 if there is
 * none. */
KP_CHECKED kp_status store_measurement_find(int64_t *out_job_id, store_txn *txn,
                                            measurement_search search, kp_error *err);

/* A job that found some benchmarks to be the same in its head as in its base. */
typedef struct {
    int64_t head_run_id; /* 0 if there is no such job. */
    bool partial;
    const char *base_sha;
} sparing_step;

/* Of those whose head is `sha`: its push's, else the newest. */
KP_CHECKED kp_status store_measurement_that_spared(sparing_step *out, store_txn *txn,
                                                   int64_t project_id, const char *sha,
                                                   const char *testbed, kp_error *err);
