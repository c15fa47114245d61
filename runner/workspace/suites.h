/* The suites of a side that has been built. */
#pragma once

#include "runner/workspace/side.h"

/* Those of its kernelpace.yml, with one for each executable or script of an `each`. KP_FAILED is
 * the commit's fault. */
KP_CHECKED kp_status suites_expand(kp_suites *out, kp_arena *arena, const job_side *side,
                                   const observer *watcher, kp_error *err);
