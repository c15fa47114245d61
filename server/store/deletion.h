/* Deleting projects and runs, in pieces so small that no other writer waits long. */
#pragma once

#include "server/store/runs.h"

/* Hides the project, frees its name, and ends its jobs, tokens and secrets. Its rows remain. */
KP_CHECKED kp_status store_project_mark_deleted(store_txn *txn, int64_t id, kp_error *err);

/* Deletes some of those rows. KP_NOT_FOUND if none is left. */
KP_CHECKED kp_status store_purge_some(store_txn *txn, kp_error *err);

/* A job whose head it is becomes cancelled. If it is a job's base, it is only detached. */
KP_CHECKED kp_status store_run_delete(store_txn *txn, int64_t id, kp_error *err);
