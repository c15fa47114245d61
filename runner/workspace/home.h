/* A home folder for a side that has no sandbox. Libraries that compile on demand keep their results
 * in the home, often by name or by date, so sides that shared one could run each other's code. */
#pragma once

#include "runner/workspace/side.h"

/* Makes the side's home, with links to what the user's has. Its .cache is the side's own, apart
 * from the folders in which package managers keep their downloads. */
KP_CHECKED kp_status home_provide(kp_arena *arena, const job_side *side, kp_error *err);
/* Points the variables that name such places at it. */
void home_use(kp_properties *env, kp_arena *arena, const job_side *side);
