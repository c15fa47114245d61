/* Runs a claimed job in this process, and hands in how it ended. */
#pragma once

#include "runner/daemon/slot.h"

/* KP_OK if the server has its results. Any error says what became of the job, and is for the log.
 */
KP_CHECKED kp_status attempt_run(slot *self, kp_arena *arena, const kp_lease *lease, kp_error *err);
