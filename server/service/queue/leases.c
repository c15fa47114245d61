#include "server/service/queue/leases.h"

#include "server/service/access/access.h"
#include "server/service/history/lineage.h"
#include "server/service/queue/backfill.h"
#include "server/service/queue/check.h"
#include "server/service/queue/ci_results.h"
#include "server/service/results/announcements.h"
#include "server/service/results/reports.h"
#include "server/store/leases.h"
#include "server/store/measurements.h"
#include "server/store/moments.h"
#include "server/store/projects.h"
#include "server/store/repository.h"
#include "server/store/runners.h"

#include <inttypes.h>
#include <string.h>

enum { LOG_LIMIT_BYTES = 32 << 20, OUTCOME_LIMIT_BYTES = 1 << 20 };

static int64_t lease_end_ms(const service_call *call)
{
    return call->now_ms + call->service->lease_ms;
}

static job_claim offer_terms(kp_lease *out, const service_call *call, const token *holder,
                             const kp_runner *runner)
{
    job_claim terms = {holder->id, holder->project_id, runner, .now_ms = call->now_ms,
                       .until_ms = lease_end_ms(call)};
    out->token = token_for_job(&terms.token_hash, call);
    return terms;
}

/* Fills in a lease that has its job and its token. */
static kp_status describe(kp_lease *out, store_txn *txn, job_claim terms, kp_error *err)
{
    job claimed;
    project owner;
    KP_TRY(store_job_get(&claimed, txn, out->job_id, err));
    KP_TRY(store_project_named(&owner, txn, claimed.project, err));
    out->attempt = claimed.attempt;
    out->lease_ms = terms.until_ms - terms.now_ms;
    out->project = owner.name;
    out->project_key = owner.key;
    out->repository = owner.repository;
    out->pull = claimed.pull;
    out->build_network = owner.build_network;
    out->spec = claimed.spec;
    /* Commits can be older than the project's kernelpace.yml. A backfill has chosen its lender. */
    if (out->spec.kind != KP_JOB_SINGLE)
        KP_TRY(store_project_default_branch(&out->spec.config_from, txn, owner.id, err));
    return store_log_size(&out->log_bytes, txn, out->job_id, err);
}

static kp_status claim(kp_lease *out, store_txn *txn, job_claim terms, kp_error *err)
{
    KP_TRY(store_job_claim(&out->job_id, txn, terms, err));
    return describe(out, txn, terms, err);
}

kp_status lease_start_in(kp_lease *out, store_txn *txn, const service_call *call,
                         const token *holder, const job *added, kp_error *err)
{
    kp_runner runner = {.name = added->runner};
    job_claim terms = offer_terms(out, call, holder, &runner);
    out->job_id = added->id;
    KP_TRY(store_job_start(txn, added->id, terms, err));
    return describe(out, txn, terms, err);
}

kp_status lease_claim(kp_lease *out, const service_call *call, const token *holder,
                      const kp_runner *runner, int64_t wait_s, kp_error *err)
{
    uint64_t generation = queue_generation(&call->service->queue);
    job_claim terms = offer_terms(out, call, holder, runner);
    store_txn *txn;
    KP_TRY(service_write(&txn, call, err));
    kp_status status = claim(out, txn, terms, err), kept = status == KP_NOT_FOUND ? KP_OK : status;
    /* That the runner is alive is worth keeping even if there is no job for it. */
    if (kept == KP_OK && runner->testbed)
        kept = store_runner_seen(txn, holder->id, runner, status == KP_OK ? out : NULL,
                                 call->now_ms, err);
    KP_TRY(store_end(txn, kept, err));
    if (status == KP_NOT_FOUND)
        queue_wait(&call->service->queue, generation, wait_s);
    return status;
}

#define OR(state) (1U << (state))

/* Starts a transaction on a job that is in this attempt, and running or in a state of `or_else`. */
static kp_status hold(store_txn **txn, job *held, const service_call *call, lease_proof proof,
                      unsigned or_else, kp_error *err)
{
    KP_TRY(service_write(txn, call, err));
    kp_status status = store_job_get(held, *txn, proof.job_id, err);
    if (status == KP_OK && (held->attempt != proof.attempt || held->token_id != proof.token_id))
        status = kp_fail(err, KP_CONFLICT, "job %" PRId64 " is not in this runner's hands",
                         proof.job_id);
    else if (status == KP_OK && held->state != JOB_RUNNING && !(OR(held->state) & or_else))
        status = kp_fail(err, KP_CONFLICT, "job %" PRId64 " is %s%s%s", proof.job_id,
                         job_state_names[held->state], held->reason ? ": " : "",
                         held->reason ? held->reason : "");
    if (status == KP_OK)
        return KP_OK;
    return store_end(*txn, status, err) == KP_OK ? KP_FAILED : status;
}

kp_status lease_renew(const service_call *call, lease_proof proof, const kp_progress *progress,
                      const kp_health *health, kp_error *err)
{
    store_txn *txn;
    job held;
    KP_TRY(hold(&txn, &held, call, proof, 0, err));
    kp_status status = store_job_renew(txn, held.id, lease_end_ms(call), progress, err);
    if (status == KP_OK)
        status = store_runner_beat(txn, &held, health, call->now_ms, err);
    return store_end(txn, status, err);
}

static kp_status append_log(store_txn *txn, int64_t job_id, int64_t offset, kp_str bytes,
                            kp_error *err)
{
    int64_t size;
    KP_TRY(store_log_size(&size, txn, job_id, err));
    if (offset > size)
        return kp_fail(err, KP_INVALID, "the log has only %" PRId64 " bytes", size);
    size_t known = (size_t)(size - offset);
    if (known >= bytes.size)
        return KP_OK;
    if ((size_t)offset + bytes.size > LOG_LIMIT_BYTES)
        return kp_fail(err, KP_TOO_LARGE, "a log holds at most %d bytes", LOG_LIMIT_BYTES);
    return store_log_append(txn, job_id, size, (kp_str){bytes.data + known, bytes.size - known},
                            err);
}

kp_status lease_append_log(const service_call *call, lease_proof proof, int64_t offset,
                           kp_str bytes, kp_error *err)
{
    store_txn *txn;
    job held;
    KP_TRY(hold(&txn, &held, call, proof, OR(JOB_QUEUED), err));
    return store_end(txn, append_log(txn, held.id, offset, bytes, err), err);
}

/* A job that named a branch or a tag has shown where that is. */
static kp_status remember_name(store_txn *txn, const job *done, const char *name, const kp_run *run,
                               kp_error *err)
{
    bool is_expression =
        name && (strpbrk(name, "~^:{") || kp_equal(name, "HEAD") || kp_equal(name, "@"));
    if (!name || is_expression || !run->commit.sha || kp_after(run->commit.sha, name))
        return KP_OK;
    return store_ref_set(txn, done->project_id, name, run->commit.sha, err);
}

/* Stores the measurement, and gives the job its report's conclusion. */
static kp_status keep(job *done, store_txn *txn, const service_call *call, kp_measurement measured,
                      kp_error *err)
{
    const kp_measurement *measurement = &measured;
    lineage commits = lineage_of(txn, call->arena, done->project_id);
    if (done->in_ci)
        KP_TRY(ci_results_vet(&measured, commits, done, err));
    const kp_run *base = &measurement->runs[KP_BASE], *head = &measurement->runs[KP_HEAD];
    KP_TRY(store_measurement_add(txn, done, measurement, call->now_ms, err));
    bool base_is_as_named = !done->spec.merge_base;
    for (size_t i = 0; i < measurement->warnings.count; i++)
        base_is_as_named &= !measurement->warnings.items[i].used;
    if (done->origin == ORIGIN_API && base_is_as_named)
        KP_TRY(remember_name(txn, done, done->spec.base, base, err));
    if (done->origin == ORIGIN_API)
        KP_TRY(remember_name(txn, done, done->spec.head, head, err));
    KP_TRY(lineage_review_branch(commits, head->branch, err));

    kp_report report;
    KP_TRY(report_of_job_alone_in(&report, commits, done->id, err));
    done->conclusion = kp_conclusion_names[report.conclusion];
    done->summary = report.summary;
    /* It was not meant to have a verdict, so only a failure is news. */
    if (done->spec.kind == KP_JOB_SINGLE && report.conclusion != KP_FAIL) {
        done->conclusion = NULL;
        done->summary =
            kp_sprintf(call->arena, "results added to the history: %zu", report.counts[KP_ROW_NEW]);
    }
    return announcement_of_job(commits, done, err);
}

static kp_status keep_outcome(job *done, store_txn *txn, const service_call *call,
                              const kp_json *outcome, kp_error *err)
{
    if (done->spec.kind == KP_JOB_LIST)
        return backfill_queue_listed(done, txn, call, outcome, err);
    if (done->spec.kind == KP_JOB_CHECK)
        return check_take_outcome(done, txn, call->arena, outcome, err);
    kp_fields fields = kp_fields_of(outcome, err);
    done->summary = kp_field_required(&fields, "summary");
    done->outcome = kp_json_text(call->arena, outcome);
    if (strlen(done->outcome) > OUTCOME_LIMIT_BYTES)
        return kp_fail(err, KP_TOO_LARGE, "an outcome holds at most %d bytes", OUTCOME_LIMIT_BYTES);
    return fields.status;
}

/* A job that is done has either `measurement` or `outcome`, and any other has neither. */
static kp_status end_lease(const service_call *call, lease_proof proof, job_state state,
                           const char *reason, const kp_measurement *measurement,
                           const kp_json *outcome, kp_error *err)
{
    store_txn *txn;
    job held;
    /* Results that come late are as good as any, unless another attempt has begun. */
    KP_TRY(
        hold(&txn, &held, call, proof, OR(state) | (state == JOB_DONE ? OR(JOB_QUEUED) : 0), err));
    if (held.state == state)
        return store_end(txn, KP_OK, err);
    if (held.in_ci && state == JOB_QUEUED)
        return store_end(
            txn, kp_fail(err, KP_CONFLICT, "a job in CI cannot go to the queue; fail it"), err);

    held.state = state;
    held.reason = reason;
    kp_status status = measurement ? keep(&held, txn, call, *measurement, err) : KP_OK;
    if (outcome)
        status = keep_outcome(&held, txn, call, outcome, err);
    if (status == KP_OK)
        status = store_job_move(txn, &held, call->now_ms, err);
    return store_end(txn, status, err);
}

kp_status lease_finish(const service_call *call, lease_proof proof,
                       const kp_measurement *measurement, kp_error *err)
{
    return end_lease(call, proof, JOB_DONE, NULL, measurement, NULL, err);
}

kp_status lease_conclude(const service_call *call, lease_proof proof, const kp_json *outcome,
                         kp_error *err)
{
    KP_TRY(end_lease(call, proof, JOB_DONE, NULL, NULL, outcome, err));
    queue_announce(&call->service->queue);
    return KP_OK;
}

kp_status lease_fail(const service_call *call, lease_proof proof, const char *reason, kp_error *err)
{
    return end_lease(call, proof, JOB_FAILED, reason, NULL, NULL, err);
}

kp_status lease_release(const service_call *call, lease_proof proof, const char *reason,
                        kp_error *err)
{
    KP_TRY(end_lease(call, proof, JOB_QUEUED, reason, NULL, NULL, err));
    queue_announce(&call->service->queue);
    return KP_OK;
}

kp_status lease_sweep(const service_call *call, kp_error *err)
{
    store_txn *txn;
    size_t expired = 0;
    KP_TRY(service_write(&txn, call, err));
    kp_status status = store_leave_the_future(txn, call->now_ms, lease_end_ms(call), err);
    if (status == KP_OK)
        status = store_job_expire(&expired, txn, call->now_ms, MOST_LEASES_LOST, err);
    if (status == KP_OK)
        status = store_job_expire_in_ci(txn, call->now_ms,
                                        (MOST_LEASES_LOST - 1) * call->service->lease_ms, err);
    if (status == KP_OK)
        status = store_mark_stranded(txn, call->now_ms, err);
    if (status == KP_OK)
        status = store_fail_stranded(txn, call->service->runner_wait_ms, call->now_ms, err);
    KP_TRY(store_end(txn, status, err));
    if (expired)
        queue_announce(&call->service->queue);
    return KP_OK;
}

kp_status lease_follow_clock(const service_call *call, int64_t step_ms, kp_error *err)
{
    store_txn *txn;
    KP_TRY(service_write(&txn, call, err));
    kp_status status = store_job_renew_all(txn, lease_end_ms(call), err);
    if (status == KP_OK)
        status = store_shift_waits(txn, step_ms, err);
    return store_end(txn, status, err);
}

kp_status lease_renew_all(const service_call *call, kp_error *err)
{
    store_txn *txn;
    KP_TRY(service_write(&txn, call, err));
    return store_end(txn, store_job_renew_all(txn, lease_end_ms(call), err), err);
}
