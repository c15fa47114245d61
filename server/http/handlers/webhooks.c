#include "server/service/pulls/webhooks.h"
#include "core/base/log.h"
#include "server/http/handlers/handlers.h"
#include "server/service/access/projects.h"

kp_status handle_webhook(http_exchange *x, kp_error *err)
{
    project *owner = &x->grant.project;
    /* After a renaming, the forge still has the old address. */
    kp_status found = owner->id ? KP_OK : project_once_named(owner, &x->call, x->project_name, err);
    if (found != KP_NOT_FOUND)
        KP_TRY(found);
    kp_log_subject about = {.project = owner->name};
    event_outcome outcome;
    kp_status status = owner->id ? webhook_receive(&outcome, &x->call, owner,
                                                   &(forge_delivery){x->headers, x->body}, err)
                                 : kp_fail(err, KP_UNAUTHORIZED, "its address names no project");
    if (status != KP_OK)
        kp_log(KP_LOG_WARNING, about, "%s%srefused a webhook: %s", owner->id ? owner->name : "",
               owner->id ? ": " : "", err->message);
    /* One answer for all, or anyone could learn the names of private projects. */
    if (status == KP_UNAUTHORIZED)
        return kp_fail(err, status,
                       "the webhook's signature or its project's name is wrong; the server's log "
                       "says which");
    KP_TRY(status);
    about.job = outcome.job_id;
    if (outcome.why_ignored)
        kp_log(KP_LOG_INFO, about, "%s: ignored a webhook: %s", owner->name, outcome.why_ignored);
    else
        kp_log(KP_LOG_INFO, about, "%s: took a webhook: %s", owner->name, outcome.event);

    kp_writer writer = kp_writer_new(x->call.arena);
    kp_write_object(&writer, NULL);
    if (outcome.job_id)
        kp_write_int(&writer, "job", outcome.job_id);
    kp_write_optional(&writer, "ignored", outcome.why_ignored);
    kp_write_object_end(&writer);
    return http_reply_json(x, outcome.why_ignored ? 200 : 202, &writer);
}

static int64_t write_delivery(kp_writer *writer, const http_exchange *x, const void *item)
{
    (void)x;
    const delivery_note *note = item;
    kp_write_object(writer, NULL);
    kp_write_int(writer, "id", note->id);
    kp_write_string(writer, "event", note->event);
    kp_write_string(writer, "outcome", note->outcome);
    kp_write_string(writer, "reason", note->reason);
    if (note->job_id)
        kp_write_int(writer, "job", note->job_id);
    kp_write_time(writer, "received", note->received_ms);
    kp_write_object_end(writer);
    return note->id;
}

kp_status handle_delivery_list(http_exchange *x, kp_error *err)
{
    store_page page;
    delivery_notes found;
    KP_TRY(http_page(&page, x, err));
    KP_TRY(webhook_page(&found, &x->call, x->grant.project.id, page, err));
    return http_reply_list(x, page, HTTP_LIST("deliveries", found, write_delivery));
}
