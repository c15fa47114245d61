/* One process that runs some benchmarks a few times, to see what they do and not how fast. */
#pragma once

#include "core/formats/gpu_trace.h"
#include "runner/tools/tool.h"

/* One benchmark's part in it. */
typedef struct {
    const kp_result *benchmark;
    const char *failure; /* If it is set, the rest is not. */
    bool was_skipped;    /* That is no fault: it chose not to run. */
    /* Of its iterations, and of those with its set-up. Unless the tool can be live, both are the
     * whole process, so such a tool must be asked for one benchmark at a time to tell them apart.
     */
    kp_trace_window loop, whole;
    kp_profile profile; /* If that is the target's purpose, and its tool can. */
} untimed_part;

/* The target's purpose is not FOR_TIMING. It returns an error only when the job must stop, or its
 * watcher says so. */
KP_CHECKED kp_status untimed_run(untimed_part *parts, size_t count, kp_arena *arena,
                                 const tool *driver, const tool_target *target, kp_error *err);
