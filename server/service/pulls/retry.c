#include "server/service/pulls/retry.h"

#include "server/service/pulls/pulls.h"
#include "server/service/queue/backfill.h"
#include "server/service/queue/check.h"
#include "server/service/queue/jobs.h"

#include <inttypes.h>

/* Else the job stands for an event, which every live testbed measures. */
static bool keeps_testbed(const job *ended)
{
    return ended->origin == ORIGIN_API || ended->origin == ORIGIN_BACKFILL;
}

static kp_status refuse_twin(const job *other, const job *ended, kp_error *err)
{
    if (!job_will_measure(other, ended->spec.filter, ended->spec.sparing) ||
        (keeps_testbed(ended) && !kp_equal(other->testbed, ended->testbed)))
        return KP_OK;
    return kp_fail(err, KP_CONFLICT, "job %" PRId64 " does the same, and is %s", other->id,
                   job_state_names[other->state]);
}

static kp_status retry_pull(const intake *in, const job *ended, kp_error *err)
{
    pull_request pull;
    job_list jobs;
    KP_TRY(store_pull_get(&pull, in->txn, ended->project_id, ended->pull, err));
    if (pull.closed)
        return kp_fail(err, KP_CONFLICT, "pull request %" PRId64 " is closed", pull.number);
    if (!kp_equal(pull.head, ended->spec.head))
        return kp_fail(err, KP_CONFLICT, "pull request %" PRId64 " has moved on to %.7s",
                       pull.number, pull.head);
    KP_TRY(store_job_of_pull(&jobs, in->txn, &pull, err));
    for (size_t i = 0; i < jobs.count; i++)
        KP_TRY(refuse_twin(&jobs.items[i], ended, err));
    pull.from_fork |= ended->spec.untrusted;
    KP_TRY(pull_measure(in, &pull, ended->spec.filter, ended->spec.sparing, err));
    return store_pull_save(in->txn, &pull, err);
}

static kp_status retry_other(const intake *in, const job *ended, kp_error *err)
{
    job other;
    kp_status known = store_job_like(&other, in->txn, ended, err);
    if (known != KP_NOT_FOUND)
        KP_TRY(known == KP_OK ? refuse_twin(&other, ended, err) : known);
    job fresh = {.project_id = ended->project_id,
                 .state = JOB_QUEUED,
                 .origin = ended->origin,
                 .pull = ended->pull,
                 .title = ended->title,
                 .testbed = keeps_testbed(ended) ? ended->testbed : NULL,
                 .spec = ended->spec,
                 .created_ms = in->call->now_ms};
    if (fresh.spec.kind == KP_JOB_LIST)
        KP_TRY(backfill_aim(&fresh, in->txn, in->call->arena, err));
    if (fresh.spec.kind == KP_JOB_CHECK)
        KP_TRY(check_aim(&fresh, in->txn, err));
    KP_TRY(job_add_for_testbeds(&fresh, in->txn, err));
    in->outcome->job_id = fresh.id;
    return KP_OK;
}

kp_status job_retry_in(const intake *in, const job *ended, kp_error *err)
{
    if (ended->in_ci)
        return kp_fail(err, KP_CONFLICT, "job %" PRId64 " is a CI job's; run that again instead",
                       ended->id);
    if (!job_has_ended(ended))
        return kp_fail(err, KP_CONFLICT, "cannot retry job %" PRId64 ", whose state is %s",
                       ended->id, job_state_names[ended->state]);
    return ended->origin == ORIGIN_PULL_REQUEST ? retry_pull(in, ended, err)
                                                : retry_other(in, ended, err);
}

kp_status job_retry(job *out, const service_call *call, const project *owner, const job *ended,
                    kp_error *err)
{
    event_outcome outcome = {0};
    intake in = {.call = call, .owner = owner, .outcome = &outcome};
    KP_TRY(service_write(&in.txn, call, err));
    kp_status status = job_retry_in(&in, ended, err);
    if (status == KP_OK)
        status = store_job_get(out, in.txn, outcome.job_id, err);
    return intake_end(&in, status, err);
}
