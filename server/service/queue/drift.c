#include "server/service/queue/drift.h"

#include "server/service/queue/jobs.h"
#include "server/store/projects.h"
#include "server/store/repository.h"

/* Only a commit's id shows that the branch has not moved, and then there is nothing new to learn.
 */
static bool is_due(const job *last, const job *next, const project *owner)
{
    if (!job_has_ended(last))
        return false;
    if (!kp_equal(last->spec.base, next->spec.base))
        return true;
    bool known = last->state == JOB_DONE && kp_is_sha(next->spec.head) &&
                 kp_equal(last->spec.head, next->spec.head);
    return !known && next->created_ms - last->created_ms >= owner->drift_ms;
}

static kp_status schedule(bool *queued, store_txn *txn, const service_call *call,
                          const project *owner, kp_error *err)
{
    const char *branch, *tip;
    KP_TRY(store_project_default_branch(&branch, txn, owner->id, err));
    KP_TRY(store_ref_get(&tip, txn, owner->id, branch, err));
    /* Without webhooks or polling, the tip that we know is only that of the last upload or job. */
    job_list pushed = {0};
    if (tip)
        KP_TRY(store_job_of_commit(&pushed, txn, owner->id, tip, err));
    job last,
        next = {.project_id = owner->id,
                .state = JOB_QUEUED,
                .origin = ORIGIN_DRIFT,
                .title = kp_sprintf(call->arena, "Drift of %s since %s", branch, owner->drift_tag),
                .spec = {owner->drift_tag, pushed.count ? tip : branch, .head_branch = branch,
                         .sparing = KP_SPARE_SUITES},
                .created_ms = call->now_ms};
    kp_status status = store_job_last_drift(&last, txn, owner->id, 0, err);
    if (status != KP_NOT_FOUND && (status != KP_OK || !is_due(&last, &next, owner)))
        return status;
    *queued = true;
    return job_add_for_testbeds(&next, txn, err);
}

kp_status drift_schedule(const service_call *call, kp_error *err)
{
    store_txn *txn;
    project_list all = {0};
    bool queued = false;
    KP_TRY(service_write(&txn, call, err));
    kp_status status = store_projects_all(&all, txn, err);
    for (size_t i = 0; status == KP_OK && i < all.count; i++)
        if (all.items[i].drift_tag)
            status = schedule(&queued, txn, call, &all.items[i], err);
    KP_TRY(store_end(txn, status, err));
    if (queued)
        queue_announce(&call->service->queue);
    return KP_OK;
}
