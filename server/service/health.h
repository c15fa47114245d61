/* Whether the server can do its work, and how much it has. */
#pragma once

#include "server/service/service.h"
#include "server/store/census.h"

/* How much longer than a lease the clock's work may stay undone. */
enum { HEALTH_GRACE_MS = 60000 };

/* Call at the start, and whenever all that is due by the clock has been done. */
void health_note_tick(const service_call *call);
/* Fails, with a message that anyone may read, if the database cannot be read or written, its disk
 * is nearly full, or the ticks have stopped. While all is well it waits for no writer. */
KP_CHECKED kp_status health_check(const service_call *call, kp_error *err);
KP_CHECKED kp_status health_census(census *out, const service_call *call, kp_error *err);
