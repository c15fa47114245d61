/* Tells a project's outgoing webhook of a report that fails. */
#pragma once

#include "server/service/service.h"
#include "server/store/outbox.h"
#include "server/store/projects.h"

typedef struct {
    const service_call *call;
    const project *owner;
    const char *public_url;
    bool (*cancelled)(void *context);
    void *context;
} announcer;

/* Sends it if the report fails and it has not been sent, and then sets the entry's `posted_hash`.
 */
KP_CHECKED kp_status announcement_send(outbox_entry *entry, const announcer *via, kp_error *err);
