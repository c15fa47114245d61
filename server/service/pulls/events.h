/* What a forge's events do to the queue, whether a webhook brought them or a poll found them. */
#pragma once

#include "server/forge/forge.h"
#include "server/service/pulls/intake.h"

/* Taking the same state twice changes nothing. */
KP_CHECKED kp_status event_take(const intake *in, const forge_event *event, kp_error *err);
