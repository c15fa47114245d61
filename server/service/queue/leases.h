/* What runners do with jobs. */
#pragma once

#include "core/model/job.h"
#include "core/model/measurement.h"
#include "core/model/runner.h"
#include "server/service/service.h"
#include "server/store/jobs.h"
#include "server/store/tokens.h"

/* A job fails once this many runners have fallen silent with it. */
enum { MOST_LEASES_LOST = 3 };

/* A runner's proof that a job is its own. Every call that takes one gives KP_CONFLICT if the job
 * has since been cancelled or handed on, so a runner cannot overwrite its successor. */
typedef struct {
    int64_t job_id, attempt, token_id;
} lease_proof;

/* KP_NOT_FOUND if the queue is empty; then it first waits up to `wait_s` for that to change. It
 * does not claim after waiting, as the runner may have left meanwhile. One that names no testbed is
 * not listed. */
KP_CHECKED kp_status lease_claim(kp_lease *out, const service_call *call, const token *holder,
                                 const kp_runner *runner, int64_t wait_s, kp_error *err);
/* Hands a job that the caller has just added to its `runner`. */
KP_CHECKED kp_status lease_start_in(kp_lease *out, store_txn *txn, const service_call *call,
                                    const token *holder, const job *added, kp_error *err);
/* `progress` and `health` may be NULL, which leaves the last. */
KP_CHECKED kp_status lease_renew(const service_call *call, lease_proof proof,
                                 const kp_progress *progress, const kp_health *health,
                                 kp_error *err);
/* Bytes that are already there are skipped, so that a call can be repeated. */
KP_CHECKED kp_status lease_append_log(const service_call *call, lease_proof proof, int64_t offset,
                                      kp_str bytes, kp_error *err);

/* These end the lease. Repeating one changes nothing. Results, like the log, are also taken after
 * the lease is lost, while the job is still in the queue. */
KP_CHECKED kp_status lease_finish(const service_call *call, lease_proof proof,
                                  const kp_measurement *measurement, kp_error *err);
/* For a job whose kind has no measurement. */
KP_CHECKED kp_status lease_conclude(const service_call *call, lease_proof proof,
                                    const kp_json *outcome, kp_error *err);
KP_CHECKED kp_status lease_fail(const service_call *call, lease_proof proof, const char *reason,
                                kp_error *err);
KP_CHECKED kp_status lease_release(const service_call *call, lease_proof proof, const char *reason,
                                   kp_error *err);

/* Takes their jobs from runners that have fallen silent, and ends the wait for a testbed that has
 * had none for an hour. */
KP_CHECKED kp_status lease_sweep(const service_call *call, kp_error *err);
/* At start-up: no runner could renew while the server was down. */
KP_CHECKED kp_status lease_renew_all(const service_call *call, kp_error *err);
/* The wall clock has been set by `step_ms`. No runner loses its job by that, and no wait grows. */
KP_CHECKED kp_status lease_follow_clock(const service_call *call, int64_t step_ms, kp_error *err);
