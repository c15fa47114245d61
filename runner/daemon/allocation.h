/* A claimed job as one Slurm allocation. The lease lies in the slot's folder for as long as the
 * allocation may exist: that is how its token reaches the node, and how a runner that starts anew
 * finds it. The node talks to the server itself; we keep the lease alive, and act on Slurm's word.
 */
#pragma once

#include "runner/daemon/slot.h"

/* Submits the job and follows it. Returns when the allocation is over, or the runner is stopped. */
void allocation_run(slot *self, kp_arena *arena, const kp_lease *lease);
bool allocation_is_left(const slot *self, kp_arena *arena);
/* Follows the one that an earlier runner left, if there is one. */
void allocation_resume(slot *self);
KP_CHECKED kp_status allocation_read_lease(kp_lease *out, kp_arena *arena, const slot *self,
                                           kp_error *err);
