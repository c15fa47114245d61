#include "server/service/queue/jobs.h"

#include "server/service/queue/check.h"
#include "server/store/pulls.h"
#include "server/store/repository.h"
#include "server/store/runners.h"

#include <inttypes.h>

kp_status job_add_for_testbeds(job *record, store_txn *txn, kp_error *err)
{
    kp_strings testbeds = {0};
    if (!record->testbed)
        KP_TRY(store_testbeds(&testbeds, txn, record->project_id, record->created_ms, err));
    if (testbeds.count > 1)
        record->testbed = testbeds.items[0];
    KP_TRY(store_job_add(record, txn, err));
    for (size_t i = 1; i < testbeds.count; i++) {
        job sibling = *record;
        sibling.first_id = record->id;
        sibling.testbed = testbeds.items[i];
        KP_TRY(store_job_add(&sibling, txn, err));
    }
    KP_TRY(store_mark_stranded(txn, record->created_ms, err));
    return store_job_get(record, txn, record->id, err);
}

kp_status job_left_to_ci(const job **out, store_txn *txn, const job_list *jobs, int64_t now_ms,
                         kp_error *err)
{
    *out = NULL;
    for (size_t i = 0; !*out && i < jobs->count; i++)
        if (jobs->items[i].in_ci && !jobs->items[i].spec.filter)
            *out = &jobs->items[i];
    bool has_runners = false;
    if (*out)
        KP_TRY(store_has_runners(&has_runners, txn, (*out)->project_id, now_ms, err));
    *out = has_runners ? NULL : *out;
    return KP_OK;
}

kp_status job_cancel_all(size_t *out_count, store_txn *txn, const job_list *jobs,
                         const char *reason, int64_t now_ms, kp_error *err)
{
    *out_count = 0;
    for (size_t i = 0; i < jobs->count; i++) {
        job *member = &jobs->items[i];
        if (job_has_ended(member))
            continue;
        ++*out_count;
        member->state = JOB_CANCELLED;
        member->reason = reason;
        KP_TRY(store_job_move(txn, member, now_ms, err));
    }
    return KP_OK;
}

/* `out` gets the commit and where to fetch it, if the name stands for one that only a fork has. */
static kp_status trace_to_fork(kp_job_spec *out, store_txn *txn, int64_t project_id,
                               const char *name, kp_error *err)
{
    const char *sha;
    *out = (kp_job_spec){0};
    kp_status known = name ? store_commit_resolve(&sha, txn, project_id, name, err) : KP_NOT_FOUND;
    if (known != KP_OK)
        return known == KP_NOT_FOUND ? KP_OK : known;
    job_list jobs;
    pull_list pulls = {0};
    KP_TRY(store_job_of_commit(&jobs, txn, project_id, sha, err));
    if (jobs.count)
        *out = jobs.items[0].spec;
    else
        KP_TRY(store_pulls_at(&pulls, txn, project_id, sha, err));
    for (size_t i = 0; i < pulls.count; i++)
        if (pulls.items[i].from_fork)
            *out = (kp_job_spec){
                .head = sha, .fetch_ref = pulls.items[i].fetch_ref, .untrusted = true};
    return KP_OK;
}

/* A maintainer's asking is an approval, but does not make a fork's code our own. */
static kp_status add_asked(job *record, store_txn *txn, kp_error *err)
{
    kp_job_spec *spec = &record->spec, base, head;
    if (spec->kind == KP_JOB_CHECK)
        KP_TRY(check_aim(record, txn, err));
    KP_TRY(trace_to_fork(&base, txn, record->project_id, spec->base, err));
    if (base.untrusted)
        return kp_fail(err, KP_INVALID,
                       "%.7s is a fork's commit, and cannot be the base, which is trusted",
                       base.head);
    KP_TRY(trace_to_fork(&head, txn, record->project_id, spec->head, err));
    if (head.untrusted) {
        spec->head = head.head;
        spec->fetch_ref = head.fetch_ref;
        spec->untrusted = true;
    }
    return job_add_for_testbeds(record, txn, err);
}

kp_status job_queue(job *out, const service_call *call, int64_t project_id, kp_job_spec spec,
                    const char *testbed, kp_error *err)
{
    *out = (job){.project_id = project_id,
                 .state = JOB_QUEUED,
                 .origin = ORIGIN_API,
                 .spec = spec,
                 .testbed = testbed,
                 .created_ms = call->now_ms};
    store_txn *txn;
    KP_TRY(service_write(&txn, call, err));
    KP_TRY(store_end(txn, add_asked(out, txn, err), err));
    queue_announce(&call->service->queue);
    return KP_OK;
}

typedef struct {
    job_state latest_from, to;
    const char *verb, *reason;
} transition;

/* So that the same commit need not be approved again to be measured again. */
static kp_status remember_approval(const job *held, store_txn *txn, kp_error *err)
{
    pull_request pull;
    KP_TRY(store_pull_get(&pull, txn, held->project_id, held->pull, err));
    pull.approved = held->spec.head;
    return store_pull_save(txn, &pull, err);
}

static kp_status move(job *record, store_txn *txn, int64_t now_ms, transition step, kp_error *err)
{
    KP_TRY(store_job_get(record, txn, record->id, err));
    if (record->state > step.latest_from)
        return kp_fail(err, KP_CONFLICT, "cannot %s job %" PRId64 ", whose state is %s", step.verb,
                       record->id, job_state_names[record->state]);
    if (step.to == JOB_QUEUED)
        KP_TRY(remember_approval(record, txn, err));
    job_list group;
    KP_TRY(store_job_group(&group, txn, record->first_id, err));
    for (size_t i = 0; i < group.count; i++) {
        job *member = &group.items[i];
        if (member->id != record->id && (step.to != JOB_QUEUED || member->state != JOB_HELD))
            continue;
        member->state = step.to;
        member->reason = step.reason;
        KP_TRY(store_job_move(txn, member, now_ms, err));
    }
    return store_job_get(record, txn, record->id, err);
}

static kp_status take_step(job *record, const service_call *call, transition step, kp_error *err)
{
    store_txn *txn;
    KP_TRY(service_write(&txn, call, err));
    KP_TRY(store_end(txn, move(record, txn, call->now_ms, step, err), err));
    queue_announce(&call->service->queue);
    return KP_OK;
}

kp_status job_approve(job *held, const service_call *call, kp_error *err)
{
    return take_step(held, call, (transition){JOB_HELD, JOB_QUEUED, "approve", NULL}, err);
}

kp_status job_cancel(job *unfinished, const service_call *call, const char *who, kp_error *err)
{
    transition step = {JOB_RUNNING, JOB_CANCELLED, "cancel",
                       kp_sprintf(call->arena, "%s cancelled it", who)};
    return take_step(unfinished, call, step, err);
}

kp_status job_page(job_list *out, const service_call *call, job_filter filter, store_page page,
                   kp_error *err)
{
    store_txn *txn;
    KP_TRY(service_read(&txn, call, err));
    return store_end(txn, store_job_list(out, txn, filter, page, err), err);
}

kp_status job_log(kp_str *out, const service_call *call, int64_t job_id, int64_t offset,
                  kp_error *err)
{
    store_txn *txn;
    KP_TRY(service_read(&txn, call, err));
    return store_end(txn, store_log_read(out, txn, job_id, offset, err), err);
}
