/* What a job tells its user while it measures: how far it is, each verdict, and what will not fit.
 */
#pragma once

#include "runner/measure/scheduler.h"

/* Call it often. About once a second it updates the phase, and logs what has settled. */
void progress_show(scheduler *s);
/* Logs the rest, and warns if the budget was too small. */
void progress_close(scheduler *s);
