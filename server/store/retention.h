/* Dropping what is bulky and old. Each call does a bounded piece of the work, oldest first, and
 * gives KP_NOT_FOUND if there is none left. */
#pragma once

#include "server/store/store.h"

/* With the call trees, of a run that has had no new results since then. */
KP_CHECKED kp_status store_drop_samples(store_txn *txn, int64_t before_ms, kp_error *err);
/* Of a job that ended before then. A line that says so takes its place. */
KP_CHECKED kp_status store_drop_log(store_txn *txn, int64_t before_ms, kp_error *err);
