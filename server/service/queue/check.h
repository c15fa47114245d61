/* A check is a job that fetches the repository and reads its kernelpace.yml, and builds nothing. */
#pragma once

#include "server/service/service.h"
#include "server/store/jobs.h"

/* Points it at the project's default branch, as that is now. */
KP_CHECKED kp_status check_aim(job *check, store_txn *txn, kp_error *err);

/* Keeps the default branch and the tags that the runner found, and gives the job its summary. */
KP_CHECKED kp_status check_take_outcome(job *check, store_txn *txn, kp_arena *arena,
                                        const kp_json *outcome, kp_error *err);
