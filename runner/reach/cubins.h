/* Which cubins a suite's processes take from the caches of Triton, Inductor and CuPy. Those caches
 * also keep stale entries and every form that a tuner tried, so their contents alone say nothing.
 */
#pragma once

#include "core/base/map.h"
#include "runner/workspace/side.h"

/* Start it zeroed. */
typedef struct {
    kp_strings paths; /* In the order of their first loading. */
    kp_map known;
} loaded_cubins;

typedef struct {
    int fd;
    KP_LIST(struct cache_folder) folders; /* By their watch descriptors. */
} cubin_watch;

/* It sees only what was compiled before it started. It cannot fail, but may see nothing. */
cubin_watch cubin_watch_start(kp_arena *scratch, const job_side sides[KP_SIDES]);
void cubin_watch_end(loaded_cubins loaded[KP_SIDES], kp_arena *arena, cubin_watch *watch);
