/* Tells a project's outgoing webhook of a report on its default branch that fails. The subject in
 * the outbox is a job's number, or an upload's commit. */
#pragma once

#include "server/service/history/lineage.h"
#include "server/service/service.h"
#include "server/store/jobs.h"
#include "server/store/outbox.h"
#include "server/store/projects.h"
#include "server/store/runs.h"

/* These put it into the outbox if it may be news. The job has its conclusion. */
KP_CHECKED kp_status announcement_of_job(lineage in, const job *done, kp_error *err);
KP_CHECKED kp_status announcement_of_upload(lineage in, const stored_run *run, kp_error *err);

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
