/* The use cases that call a forge. None holds a transaction while it does. */
#pragma once

#include "server/forge/forge.h"
#include "server/service/service.h"
#include "server/store/outbox.h"
#include "server/store/projects.h"

typedef struct {
    const service_call *call;
    const project *owner;
    const forge *api;
    forge_client *client;
    const char *public_url;
} project_forge;

/* Does what an entry for the forge stands for, and updates its `posted_hash` and `comment_id`. Safe
 * to repeat.
 */
KP_CHECKED kp_status outbox_deliver(outbox_entry *entry, const project_forge *on, kp_error *err);
/* Asks for what has changed since the project's last poll, and takes it as webhooks would be. */
KP_CHECKED kp_status forge_poll(const project_forge *on, kp_error *err);
