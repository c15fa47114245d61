/* Judges a project's newest commits and pull requests as soon as it has stopped changing, so that
 * the memo has the overview and their reports' first pages before anybody asks. */
#pragma once

#include "server/service/service.h"

typedef struct warming warming;

/* It lives as long as `arena`. */
warming *warming_new(kp_arena *arena);

/* Times are monotonic. Does nothing if the service has no `warming`. */
void warming_note_change(service *backend, int64_t project_id, int64_t now_ms);

/* Warms one project. KP_NOT_FOUND if none has been quiet for long enough. */
KP_CHECKED kp_status warming_step(service *backend, int64_t now_ms, kp_error *err);

/* Starts the thread that takes those steps, which ends with `arena`. */
KP_CHECKED kp_status warming_start(kp_arena *arena, service *backend, kp_error *err);
