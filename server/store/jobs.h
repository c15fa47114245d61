/* Jobs and their logs. docs/architecture.md draws the states. */
#pragma once

#include "core/model/job.h"
#include "server/store/projects.h"
#include "server/store/pulls.h"

typedef enum { JOB_HELD, JOB_QUEUED, JOB_RUNNING, JOB_DONE, JOB_FAILED, JOB_CANCELLED } job_state;
extern const char *const job_state_names[];

typedef enum {
    ORIGIN_PULL_REQUEST,
    ORIGIN_MERGE_QUEUE,
    ORIGIN_API,
    ORIGIN_PUSH,
    ORIGIN_DRIFT,
    ORIGIN_BACKFILL
} job_origin;
extern const char *const job_origin_names[];

/* What does not apply yet is NULL or 0. */
typedef struct {
    int64_t id, project_id;
    const char *project;
    job_state state;
    const char *reason;
    job_origin origin;
    int64_t pull;
    const char *title;
    const char *testbed; /* NULL: any. */
    int64_t first_id;    /* Of the jobs that one event queued, one for each testbed. */
    kp_job_spec spec;
    bool in_ci;         /* A CI job started it, and measures it itself. */
    const char *ci_run; /* The same for all the jobs of one matrix. */

    bool replaced;    /* A later job in CI has its place in reports. */
    bool is_outdated; /* Its pull request is closed, or has another head. */
    int64_t attempt, token_id;
    const char *runner;
    kp_progress progress;

    const char *conclusion, *summary;
    const char *outcome; /* JSON. */
    int64_t created_ms, started_ms, finished_ms;
} job;

typedef KP_LIST(job) job_list;

typedef struct {
    project_scope scope;
    int64_t pull;      /* 0: any. */
    const char *state; /* NULL: any. */
} job_filter;

static inline bool job_has_ended(const job *record)
{
    return record->state >= JOB_DONE;
}

/* Whether a job is under way that measures all that one with this filter and sparing would. */
static inline bool job_will_measure(const job *record, const char *filter, kp_sparing sparing)
{
    return !job_has_ended(record) && kp_equal(record->spec.filter, filter) &&
           record->spec.sparing <= sparing;
}

/* Whether a head's report is incomplete for as long as this job has no results. */
static inline bool job_is_needed(const job *record)
{
    return !record->spec.filter || record->in_ci;
}

/* Takes the project, state, reason, origin, pull, title, testbed, first_id, spec, in_ci, ci_run and
 * created_ms. Sets the id. */
KP_CHECKED kp_status store_job_add(job *record, store_txn *txn, kp_error *err);
KP_CHECKED kp_status store_job_get(job *out, store_txn *txn, int64_t id, kp_error *err);
/* The jobs that were queued together with `first_id`, and that one. */
KP_CHECKED kp_status store_job_group(job_list *out, store_txn *txn, int64_t first_id,
                                     kp_error *err);
/* The project's newest drift job before that one; with an id of 0, of all. It may be KP_NOT_FOUND.
 */
KP_CHECKED kp_status store_job_last_drift(job *out, store_txn *txn, int64_t project_id,
                                          int64_t before_id, kp_error *err);
/* The project's newest 200 bisections, newest first. */
KP_CHECKED kp_status store_job_bisections(job_list *out, store_txn *txn, int64_t project_id,
                                          kp_error *err);

/* The next three leave out jobs that were replaced. In the first two, the runners' jobs come before
 * those in CI, and so their rows win in a report.
 *
 * The jobs that make up the report of a pull request's head, newest first. */
KP_CHECKED kp_status store_job_of_pull(job_list *out, store_txn *txn, const pull_request *pull,
                                       kp_error *err);
/* The newest group that a forge's event queued for that head, with no filter if there is one, and
 * the head's jobs in CI of the same origin. */
KP_CHECKED kp_status store_job_of_commit(job_list *out, store_txn *txn, int64_t project_id,
                                         const char *head, kp_error *err);
/* All of the same project, head and origin. */
KP_CHECKED kp_status store_job_rivals(job_list *out, store_txn *txn, const job *wanted,
                                      kp_error *err);
/* Takes it out of every report but its own. */
KP_CHECKED kp_status store_job_replace(store_txn *txn, int64_t id, kp_error *err);
/* Newest first. */
KP_CHECKED kp_status store_job_list(job_list *out, store_txn *txn, job_filter filter,
                                    store_page page, kp_error *err);
/* The running jobs, then the queued in the order of their turns, then the held. */
KP_CHECKED kp_status store_job_queue(job_list *out, store_txn *txn, project_scope scope,
                                     int64_t limit, kp_error *err);
/* Of the jobs that were asked for with these names, one that has not ended, else the newest. Its id
 * is 0 if there is none. */
KP_CHECKED kp_status store_job_asked(job *out, store_txn *txn, int64_t project_id, const char *base,
                                     const char *head, kp_error *err);
/* The newest job for runners of the same project, origin, base, head and benchmark that neither
 * failed nor was cancelled. */
KP_CHECKED kp_status store_job_like(job *out, store_txn *txn, const job *wanted, kp_error *err);
/* Writes the state, reason, conclusion, summary and outcome, and ends any lease. */
KP_CHECKED kp_status store_job_move(store_txn *txn, const job *record, int64_t now_ms,
                                    kp_error *err);

KP_CHECKED kp_status store_log_size(int64_t *out, store_txn *txn, int64_t job_id, kp_error *err);
/* `size` is the log's present size. */
KP_CHECKED kp_status store_log_append(store_txn *txn, int64_t job_id, int64_t size, kp_str bytes,
                                      kp_error *err);
KP_CHECKED kp_status store_log_read(kp_str *out, store_txn *txn, int64_t job_id, int64_t offset,
                                    kp_error *err);
