/* What runner/trace/inject/ writes of a process's work on the GPU. A benchmark could write it too.
 *
 *     kernel START END GRID_X GRID_Y GRID_Z BLOCK_X BLOCK_Y BLOCK_Z STATIC DYNAMIC SYMBOL
 *     copy START END BYTES KIND     KIND is a CUpti_ActivityMemcpyKind
 *     memset START END BYTES
 *     allocate TIME BYTES           and `free`; only of the GPU's own memory
 *     flushed                       all that had happened by then has been written
 *     unavailable REASON
 *
 * Times are in nanoseconds on the monotonic clock. */
#pragma once

#include "core/model/gpu_activity.h"

typedef struct {
    kp_gpu_kind kind;
    const char *name; /* A kernel's symbol, or words for a copy or a memset. */
    int64_t start_ns, end_ns, bytes;
    int64_t grid[3], block[3], static_bytes, dynamic_bytes;
} kp_gpu_record;

typedef struct {
    int64_t time_ns, bytes; /* The bytes of a release are negative. */
} kp_gpu_allocation;

/* The sum of any number of processes. Zeroed, it is empty. */
typedef struct {
    KP_LIST(kp_gpu_record) records;
    KP_LIST(kp_gpu_allocation) allocations;
} kp_gpu_trace;

/* Adds one process's. KP_INVALID says why it is not whole. Nothing is borrowed. */
KP_CHECKED kp_status kp_gpu_trace_add(kp_gpu_trace *trace, kp_arena *arena, kp_str text,
                                      kp_error *err);
/* Call it once all are added. It orders them by time, and drops the work that harnesses and NVBench
 * do to time a benchmark. */
void kp_gpu_trace_finish(kp_gpu_trace *trace);

/* When a benchmark ran. */
typedef struct {
    int64_t from_ns, until_ns;
    int64_t iterations; /* 0 if unknown. */
} kp_trace_window;

static inline bool kp_window_holds(kp_trace_window window, int64_t time_ns)
{
    return time_ns >= window.from_ns && time_ns <= window.until_ns;
}

/* Its kernels keep their symbols for names, which are borrowed. */
kp_gpu_activity kp_gpu_trace_sum(kp_arena *arena, const kp_gpu_trace *trace,
                                 kp_trace_window window);
/* The most that was allocated at once within the window, beyond what was when it began. */
double kp_gpu_trace_peak_bytes(const kp_gpu_trace *trace, kp_trace_window window);
