/* A side's last finished build, which serves again for the same tree and recipe. Its stamp has a
 * hash of those two, and a list of the checkout's files as the build left them. */
#pragma once

#include "runner/workspace/side.h"

/* A hash of the side's tree, and of all else that its build is given. */
const char *kept_build_key(kp_arena *arena, const job_side *side, const char *machine,
                           bool with_network);

/* Whether the checkout is that build. If so, what benchmarks have added to it since is removed. */
bool kept_build_restore(const job_side *side, const char *key);
/* Marks the checkout as a finished build, if it can. */
void kept_build_save(const job_side *side, const char *key);
/* Removes the checkout, and whatever was built in it. */
KP_CHECKED kp_status kept_build_remove(const job_side *side, kp_arena *arena, kp_error *err);
