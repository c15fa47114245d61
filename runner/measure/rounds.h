/* Decides what to measure next, round after round, until all has settled or the budget ends. */
#pragma once

#include "runner/measure/scheduler.h"

KP_CHECKED kp_status rounds_run(scheduler *s, kp_error *err);
