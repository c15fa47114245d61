/* How things stand over all projects, for monitoring. */
#pragma once

#include "server/store/runners.h"

typedef struct {
    int64_t database_bytes, free_bytes, total_bytes;
} disk_use;

typedef struct {
    int64_t jobs[JOB_CANCELLED + 1], runners[RUNNER_OFFLINE + 1];
    int64_t longest_wait_ms; /* Of the queued jobs that are no backfill's. */
    int64_t pending_posts, failing_projects;
    disk_use disk;
} census;

/* Sets all but `runners` and `disk`. */
KP_CHECKED kp_status store_census(census *out, store_txn *txn, int64_t now_ms, kp_error *err);
/* Reads from the database, and fails if its file is no longer in its place. No error names a path.
 */
KP_CHECKED kp_status store_disk_use(disk_use *out, store_txn *txn, kp_error *err);
/* Writes a page and changes nothing, so that the commit tries the disk. */
KP_CHECKED kp_status store_touch(store_txn *txn, kp_error *err);
