/* A backfill is a job that lists past commits of the default branch, and then a job for each. */
#pragma once

#include "server/service/service.h"
#include "server/store/jobs.h"

/* Queues the list. `wanted` has the project, the testbed, and the spec's base, head, commits and
 * every; without a head it is the branch's tip. It becomes the job. */
KP_CHECKED kp_status backfill_start(job *wanted, const service_call *call, kp_error *err);
/* Queues the commits that the runner has listed, and gives the list its summary. */
KP_CHECKED kp_status backfill_queue_listed(job *list, store_txn *txn, const service_call *call,
                                           const kp_json *listed, kp_error *err);
KP_CHECKED kp_status backfill_cancel(size_t *out_count, const service_call *call,
                                     int64_t project_id, kp_error *err);
/* Points a job that lists commits at the project's default branch, as that is now. */
KP_CHECKED kp_status backfill_aim(job *list, store_txn *txn, kp_arena *arena, kp_error *err);
