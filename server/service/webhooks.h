/* Decides what a forge's event means for the queue. */
#pragma once

#include "server/forge/forge.h"
#include "server/service/service.h"
#include "server/store/projects.h"

typedef struct {
    const char *why_ignored; /* NULL if the queue changed. */
    int64_t job_id;          /* The job that the event concerns, or 0. */
} webhook_outcome;

/* Nothing is read from the body before its signature has been checked. */
KP_CHECKED kp_status webhook_receive(webhook_outcome *out, const service_call *call,
                                     const project *owner, const forge_delivery *delivery,
                                     kp_error *err);
