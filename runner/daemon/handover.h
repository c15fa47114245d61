/* Hands in how a job ended. That is first written to the slot's spool, where it outlasts the
 * server's absence and the runner's own end. A slot takes no job while it has one to hand in. */
#pragma once

#include "runner/daemon/slot.h"

typedef struct {
    kp_str results;
    const char *failure; /* If set, there are no results. */
} job_ending;

/* KP_OK once the server has the results, and KP_FAILED once it has a failure. KP_UNAVAILABLE if the
 * ending stays in the spool, as the slot is stopped or allocated. Else the lease was lost. */
KP_CHECKED kp_status handover_send(slot *self, kp_arena *arena, reporter *reports,
                                   const kp_lease *lease, job_ending ending, kp_error *err);
bool handover_is_waiting(const slot *self, kp_arena *arena, const kp_lease *lease);
/* Hands in all that the spool has for this server, unless the runner is stopped first. */
void handover_resume(slot *self);
