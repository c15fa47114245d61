#include "server/service/webhooks.h"

#include "server/service/jobs.h"
#include "server/service/lineage.h"
#include "server/store/repository.h"

typedef struct {
    store_txn *txn;
    const service_call *call;
    const project *owner;
    const forge_event *event;
    webhook_outcome *outcome;
} intake;

static kp_status ignore(const intake *in, const char *why)
{
    in->outcome->why_ignored = why;
    return KP_OK;
}

static job job_for(const intake *in, job_origin origin, kp_job_spec spec)
{
    return (job){.project_id = in->owner->id,
                 .state = JOB_QUEUED,
                 .origin = origin,
                 .pull = in->event->kind == EVENT_PULL ? in->event->pull.number : 0,
                 .title =
                     in->event->kind == EVENT_PULL ? in->event->pull.title : in->event->push.title,
                 .spec = spec,
                 .created_ms = in->call->now_ms};
}

/* `*out_any` says whether one of them had not ended. */
static kp_status cancel(bool *out_any, const intake *in, const job_list *older, const char *reason,
                        kp_error *err)
{
    *out_any = false;
    for (size_t i = 0; i < older->count; i++) {
        job *member = &older->items[i];
        if (job_has_ended(member))
            continue;
        *out_any = true;
        member->state = JOB_CANCELLED;
        member->reason = reason;
        KP_TRY(store_job_move(in->txn, member, in->call->now_ms, err));
    }
    return KP_OK;
}

/* Deliveries overtake each other. The forge's clock has whole seconds, so a tie is settled by which
 * head replaced which. */
static bool is_overtaken(const forge_pull *event, const pull_request *pull)
{
    if (event->updated_ms && event->updated_ms != pull->updated_ms)
        return event->updated_ms < pull->updated_ms;
    return kp_equal(event->head, pull->old_head) && !kp_equal(event->head, pull->head) &&
           !kp_equal(event->before, pull->head);
}

static kp_status queue_pull(const intake *in, pull_request *pull, kp_error *err)
{
    const forge_pull *event = &in->event->pull;
    /* A fork's branch may share its name with one of ours, whose history must stay clean. */
    const char *branch = event->from_fork || !event->head_ref
                             ? lineage_branch_of_pull(in->call->arena, event->number)
                             : event->head_ref;
    job fresh = job_for(in, ORIGIN_PULL_REQUEST,
                        (kp_job_spec){.base = event->base,
                                      .head = event->head,
                                      .base_branch = event->base_branch,
                                      .head_branch = branch,
                                      .fetch_ref = event->fetch_ref,
                                      .merge_base = true,
                                      .untrusted = event->from_fork});
    if (event->from_fork) {
        fresh.state = JOB_HELD;
        fresh.reason = "it comes from a fork, so an administrator must approve it";
    }
    KP_TRY(store_ref_set(in->txn, in->owner->id, branch, event->head, err));
    KP_TRY(job_add_for_testbeds(&fresh, in->txn, err));
    pull->head = event->head;
    in->outcome->job_id = pull->job_id = fresh.id;
    pull->old_head = event->before;
    return KP_OK;
}

static bool is_covered(const forge_pull *event, const job_list *jobs)
{
    bool covered = jobs->count > 0;
    for (size_t i = 0; i < jobs->count; i++) {
        const job *member = &jobs->items[i];
        covered &= kp_equal(event->head, member->spec.head) &&
                   kp_equal(event->base_branch, member->spec.base_branch) &&
                   member->state != JOB_FAILED && member->state != JOB_CANCELLED;
    }
    return covered;
}

static kp_status follow_pull(const intake *in, pull_request *pull, kp_error *err)
{
    const forge_pull *event = &in->event->pull;
    job_list newest;
    bool any;
    KP_TRY(store_job_group(&newest, in->txn, pull->job_id, err));
    if (!event->open) {
        KP_TRY(cancel(&any, in, &newest, "the pull request was closed", err));
        return any ? KP_OK : ignore(in, "the pull request has no job to cancel");
    }
    if (is_covered(event, &newest))
        return ignore(in, "this head already has its job");
    const char *reason = kp_equal(event->head, pull->head)
                             ? "the pull request's base changed, or it was reopened"
                             : kp_sprintf(in->call->arena, "superseded by %.7s", event->head);
    KP_TRY(cancel(&any, in, &newest, reason, err));
    return queue_pull(in, pull, err);
}

static kp_status take_pull(const intake *in, kp_error *err)
{
    const forge_pull *event = &in->event->pull;
    pull_request pull;
    kp_status known = store_pull_get(&pull, in->txn, in->owner->id, event->number, err);
    if (known != KP_OK && known != KP_NOT_FOUND)
        return known;
    in->outcome->job_id = pull.job_id;
    if (pull.job_id && is_overtaken(event, &pull))
        return ignore(in, "a newer event for this pull request came first");
    KP_TRY(follow_pull(in, &pull, err));
    if (!pull.head)
        return KP_OK;
    pull.updated_ms = event->updated_ms;
    return store_pull_save(in->txn, &pull, err);
}

static kp_status take_push(const intake *in, kp_error *err)
{
    const forge_push *event = &in->event->push;
    KP_TRY(store_ref_set(in->txn, in->owner->id, event->ref, event->head, err));
    if (event->forced && event->before && !event->is_tag)
        KP_TRY(lineage_note_force_push(lineage_of(in->txn, in->call->arena, in->owner->id),
                                       event->ref, event->before, err));
    const char *default_branch = in->owner->default_branch ? in->owner->default_branch
                                 : event->default_branch   ? event->default_branch
                                                           : "main";
    if (!event->head)
        return ignore(in, "the push deleted a ref");
    if (event->is_tag || !kp_equal(event->ref, default_branch))
        return ignore(in, kp_sprintf(in->call->arena, "only pushes to the branch %s are measured",
                                     default_branch));

    job fresh = job_for(in, ORIGIN_PUSH,
                        (kp_job_spec){.base = event->before,
                                      .head = event->head,
                                      .base_branch = default_branch,
                                      .head_branch = default_branch});
    job earlier;
    kp_status known = store_job_like(&earlier, in->txn, &fresh, err);
    if (known == KP_OK) {
        in->outcome->job_id = earlier.id;
        return ignore(in, "this push already has its job");
    }
    KP_TRY(known == KP_NOT_FOUND ? job_add_for_testbeds(&fresh, in->txn, err) : known);
    in->outcome->job_id = fresh.id;
    return KP_OK;
}

static kp_status take_event(const intake *in, kp_error *err)
{
    kp_status status =
        store_delivery_add(in->txn, in->owner->id, in->event->delivery_id, in->call->now_ms, err);
    if (status == KP_CONFLICT)
        return ignore(in, "this delivery was received before");
    KP_TRY(status);
    return in->event->kind == EVENT_PUSH ? take_push(in, err) : take_pull(in, err);
}

kp_status webhook_receive(webhook_outcome *out, const service_call *call, const project *owner,
                          const forge_delivery *delivery, kp_error *err)
{
    const forge *sender;
    forge_event event;
    KP_TRY(forge_find(&sender, owner->forge.kind, err));
    KP_TRY(sender->verify(call->arena, delivery, owner->webhook_secret, err));
    KP_TRY(sender->parse(&event, call->arena, delivery, err));
    *out = (webhook_outcome){.why_ignored = event.why_ignored};
    if (event.kind == EVENT_COMMENT || event.kind == EVENT_MERGE_GROUP)
        out->why_ignored = "this event starts no job";
    if (out->why_ignored)
        return KP_OK;

    intake in = {.call = call, .owner = owner, .event = &event, .outcome = out};
    KP_TRY(service_write(&in.txn, call, err));
    KP_TRY(store_end(in.txn, take_event(&in, err), err));
    if (!out->why_ignored)
        queue_announce(&call->service->queue);
    return KP_OK;
}
