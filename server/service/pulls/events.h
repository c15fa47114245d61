/* What a forge's events do to the queue, whether a webhook brought them or a poll found them. */
#pragma once

#include "server/service/service.h"
#include "server/store/projects.h"

typedef struct {
    const char *event;       /* In the forge's words. */
    const char *why_ignored; /* NULL if it changed something. */
    int64_t job_id;          /* The job that it queued, or that covers it; else 0. */
} event_outcome;

/* A transaction that takes events for one project. */
typedef struct {
    store_txn *txn;
    const service_call *call;
    const project *owner;
    event_outcome *outcome;
} intake;

/* Taking the same state twice changes nothing. */
KP_CHECKED kp_status event_take(const intake *in, const forge_event *event, kp_error *err);
/* Records why, and gives KP_OK. */
kp_status event_ignore(const intake *in, const char *why);
/* Ends the transaction as store_end does, and wakes the runners. */
KP_CHECKED kp_status event_end(const intake *in, kp_status status, kp_error *err);
