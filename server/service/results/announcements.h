/* Which reports on a project's default branch its outgoing webhook is told of. The subject in
 * the outbox is a job's number, or an upload's commit. */
#pragma once

#include "server/service/history/lineage.h"
#include "server/store/jobs.h"
#include "server/store/outbox.h"
#include "server/store/projects.h"
#include "server/store/runs.h"

/* These put it into the outbox if it may be news. The job has its conclusion. */
KP_CHECKED kp_status announcement_of_job(lineage in, const job *done, kp_error *err);
KP_CHECKED kp_status announcement_of_upload(lineage in, const stored_run *run, kp_error *err);
