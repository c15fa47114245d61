/* Takes a forge's webhook. */
#pragma once

#include "server/service/pulls/events.h"
#include "server/store/deliveries.h"

/* Once this returns, what the event asked for is on disk. KP_UNAUTHORIZED if it is badly signed. */
KP_CHECKED kp_status webhook_receive(event_outcome *out, const service_call *call,
                                     const project *owner, const forge_delivery *delivery,
                                     kp_error *err);
KP_CHECKED kp_status webhook_page(delivery_notes *out, const service_call *call, int64_t project_id,
                                  store_page page, kp_error *err);
