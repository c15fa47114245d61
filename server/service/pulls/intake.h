/* The transaction in which a project takes an event, and what came of the event. */
#pragma once

#include "server/service/service.h"
#include "server/store/projects.h"

typedef struct {
    const char *event;       /* In the forge's words. */
    const char *why_ignored; /* NULL if it changed something. */
    int64_t job_id;          /* The job that it queued, or that covers it; else 0. */
} event_outcome;

typedef struct {
    store_txn *txn;
    const service_call *call;
    const project *owner;
    event_outcome *outcome;
} intake;

/* Records why, and gives KP_OK. */
kp_status intake_ignore(const intake *in, const char *why);
/* Ends the transaction as store_end does, and wakes the runners. */
KP_CHECKED kp_status intake_end(const intake *in, kp_status status, kp_error *err);

/* Also the reason of a merge queue's job that was cancelled as it came, for only that. */
#define ONLY_ON_REQUEST "the project measures only on request"
