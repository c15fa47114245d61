/* The stored moments that decide what happens next, when the wall clock is set. */
#pragma once

#include "server/store/store.h"

/* After a step back, what has happened seems to lie ahead. This brings it to `now_ms`, and each
 * lease to `lease_end_ms` at the latest. It writes nothing otherwise. */
KP_CHECKED kp_status store_leave_the_future(store_txn *txn, int64_t now_ms, int64_t lease_end_ms,
                                            kp_error *err);
/* Moves the ends of the pauses in calls to forges. */
KP_CHECKED kp_status store_shift_waits(store_txn *txn, int64_t step_ms, kp_error *err);
