#include "server/service/pulls/webhooks.h"

/* Anyone can send a webhook that is refused, so those must not keep the disk busy. */
enum { REFUSALS_APART_MS = 60000 };

static kp_status take_once(const intake *in, const forge_event *event, kp_error *err)
{
    kp_status status =
        event->kind == EVENT_IGNORED
            ? KP_OK
            : store_delivery_add(in->txn, in->owner->id, event->delivery_id, in->call->now_ms, err);
    if (status != KP_OK && status != KP_CONFLICT)
        return status;
    KP_TRY(status == KP_CONFLICT ? intake_ignore(in, "this delivery was received before")
                                 : event_take(in, event, err));
    const event_outcome *outcome = in->outcome;
    delivery_note note = {.event = outcome->event,
                          .outcome = outcome->why_ignored ? "ignored" : "taken",
                          .reason = outcome->why_ignored,
                          .job_id = outcome->job_id,
                          .received_ms = in->call->now_ms};
    return store_delivery_note(in->txn, in->owner->id, &note, err);
}

static kp_status note_refusal(const service_call *call, const project *owner, const char *reason,
                              kp_error *err)
{
    delivery_notes last;
    KP_TRY(webhook_page(&last, call, owner->id, (store_page){.limit = 1}, err));
    if (last.count && kp_equal(last.items[0].outcome, "refused") &&
        last.items[0].received_ms > call->now_ms - REFUSALS_APART_MS)
        return KP_OK;
    store_txn *txn;
    delivery_note note = {.outcome = "refused", .reason = reason, .received_ms = call->now_ms};
    KP_TRY(service_write(&txn, call, err));
    return store_end(txn, store_delivery_note(txn, owner->id, &note, err), err);
}

kp_status webhook_receive(event_outcome *out, const service_call *call, const project *owner,
                          const forge_delivery *delivery, kp_error *err)
{
    const forge *sender;
    forge_event event;
    KP_TRY(forge_find(&sender, owner->forge.kind, err));
    kp_status status = sender->verify(call->arena, delivery, owner->webhook_secret, err);
    if (status == KP_OK)
        status = sender->parse(&event, call->arena, delivery, err);
    if (status != KP_OK) {
        KP_TRY(note_refusal(call, owner, kp_strdup(call->arena, err->message), err));
        return status;
    }
    *out = (event_outcome){.event = event.name};
    intake in = {.call = call, .owner = owner, .outcome = out};
    KP_TRY(store_write_urgently(&in.txn, call->service->db, call->arena, err));
    return intake_end(&in, take_once(&in, &event, err), err);
}

kp_status webhook_page(delivery_notes *out, const service_call *call, int64_t project_id,
                       store_page page, kp_error *err)
{
    store_txn *txn;
    KP_TRY(service_read(&txn, call, err));
    return store_end(txn, store_delivery_notes(out, txn, project_id, page, err), err);
}
