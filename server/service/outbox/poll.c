#include "server/service/outbox/project_forge.h"
#include "server/service/pulls/events.h"
#include "server/store/repository.h"

/* Polls overlap, as the forge's clock is not ours. The first looks back only a day, so that a new
 * project does not spend its GPU on every pull request that was ever left open. */
enum { OVERLAP_MS = 5 * 60000, FIRST_LOOK_BACK_MS = 24 * 3600000 };

static kp_status take_pull_and_comments(const intake *in, const forge *api, const forge_pull *pull,
                                        const forge_comments *comments, kp_error *err)
{
    KP_TRY(event_take(in, &(forge_event){EVENT_PULL, .pull = *pull}, err));
    if (api->has_pipelines && pull->open)
        KP_TRY(event_take(in, &(forge_event){EVENT_PIPELINE, .subject = {pull->head, pull->number}},
                          err));
    for (size_t i = 0; i < comments->count; i++)
        KP_TRY(event_take(in, &(forge_event){EVENT_COMMENT, .comment = comments->items[i]}, err));
    return KP_OK;
}

static kp_status poll_pulls(const project_forge *on, kp_error *err)
{
    kp_arena *arena = on->call->arena;
    const project *owner = on->owner;
    int64_t since_ms = (owner->polled_ms ? owner->polled_ms : owner->created_ms) - OVERLAP_MS;
    forge_pulls pulls;
    KP_TRY(on->api->list_pulls(&pulls, on->client, arena,
                               owner->polled_ms ? since_ms : on->call->now_ms - FIRST_LOOK_BACK_MS,
                               err));
    for (size_t i = 0; i < pulls.count; i++) {
        forge_comments comments = {0};
        if (pulls.items[i].open)
            KP_TRY(on->api->list_comments(&comments, on->client, arena, pulls.items[i].number,
                                          since_ms, err));
        intake in = {.call = on->call, .owner = owner, .outcome = &(event_outcome){0}};
        KP_TRY(service_write(&in.txn, on->call, err));
        KP_TRY(intake_end(
            &in, take_pull_and_comments(&in, on->api, &pulls.items[i], &comments, err), err));
    }
    return KP_OK;
}

static kp_status read_tip(const char **out, const project_forge *on, const char *branch,
                          kp_error *err)
{
    store_txn *txn;
    KP_TRY(service_read(&txn, on->call, err));
    return store_end(txn, store_ref_get(out, txn, on->owner->id, branch, err), err);
}

/* Unless a webhook has moved the branch meanwhile, which may be to a newer commit than ours. */
static kp_status take_tip(const intake *in, const forge_push *push, kp_error *err)
{
    const char *known;
    KP_TRY(store_ref_get(&known, in->txn, in->owner->id, push->ref, err));
    if (!kp_equal(known, push->before))
        return KP_OK;
    if (!known)
        return store_ref_set(in->txn, in->owner->id, push->ref, push->head, err);
    return event_take(in, &(forge_event){EVENT_PUSH, .push = *push}, err);
}

static kp_status poll_default_branch(const project_forge *on, kp_error *err)
{
    forge_push push;
    const char *known;
    kp_status status =
        on->api->get_branch(&push, on->client, on->call->arena, on->owner->default_branch, err);
    if (status != KP_OK)
        return status == KP_NOT_FOUND ? KP_OK : status; /* The repository is still empty. */
    KP_TRY(read_tip(&known, on, push.ref, err));
    if (kp_equal(known, push.head))
        return KP_OK;
    /* Asked again, since only an answer from after `known` was read is surely no older than it. */
    const char *branch = push.ref;
    KP_TRY(on->api->get_branch(&push, on->client, on->call->arena, branch, err));
    if (kp_equal(known, push.head))
        return KP_OK;
    push.before = known;
    push.default_branch = branch;
    intake in = {.call = on->call, .owner = on->owner, .outcome = &(event_outcome){0}};
    KP_TRY(service_write(&in.txn, on->call, err));
    return intake_end(&in, take_tip(&in, &push, err), err);
}

kp_status forge_poll(const project_forge *on, kp_error *err)
{
    KP_TRY(poll_pulls(on, err));
    return poll_default_branch(on, err);
}
