/* ccache for a side's build, under any build system. compiler_cache.sh says how. */
#pragma once

#include "runner/workspace/side.h"

/* In the work folder: the script, and the cache that both sides of trusted jobs fill. */
#define COMPILER_CACHE_SCRIPT "compiler_cache.sh"
#define COMPILER_CACHE_FOLDER "ccache"

/* Puts those two there. */
KP_CHECKED kp_status compiler_cache_provide(kp_arena *arena, const char *work_dir, kp_error *err);

/* Gives the side's environment with ccache before the compilers, or as it is where there is no
 * ccache. `machine` describes what else the objects depend on, as with -march=native. */
KP_CHECKED kp_status compiler_cache_environment(kp_properties *out, kp_arena *arena,
                                                const job_side *side, const char *machine,
                                                const observer *watcher, kp_error *err);
