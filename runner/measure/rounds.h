/* Decides what to measure next, round after round, until all has settled or the budget ends. */
#pragma once

#include "runner/measure/session.h"

KP_CHECKED kp_status rounds_run(session *s, kp_error *err);
