#include "server/service/webhooks.h"

#include "server/store/repository.h"

static kp_status take_once(const intake *in, const forge_event *event, kp_error *err)
{
    kp_status status =
        store_delivery_add(in->txn, in->owner->id, event->delivery_id, in->call->now_ms, err);
    if (status == KP_CONFLICT)
        return event_ignore(in, "this delivery was received before");
    KP_TRY(status);
    return event_take(in, event, err);
}

kp_status webhook_receive(event_outcome *out, const service_call *call, const project *owner,
                          const forge_delivery *delivery, kp_error *err)
{
    const forge *sender;
    forge_event event;
    KP_TRY(forge_find(&sender, owner->forge.kind, err));
    KP_TRY(sender->verify(call->arena, delivery, owner->webhook_secret, err));
    KP_TRY(sender->parse(&event, call->arena, delivery, err));
    *out = (event_outcome){.event = event.name, .why_ignored = event.why_ignored};
    if (event.kind == EVENT_IGNORED)
        return KP_OK;

    intake in = {.call = call, .owner = owner, .outcome = out};
    KP_TRY(service_write(&in.txn, call, err));
    return event_end(&in, take_once(&in, &event, err), err);
}
