/* What held the GPU's clocks down while a pair was measured. With no GPU, nothing did. */
#pragma once

#include "core/model/measurement.h"
#include "runner/probe/gpu.h"

/* Over a whole job. */
typedef struct {
    gpu_state last_state;
    unsigned lowest_sm_clock_mhz;
    uint64_t watched_ns, power_capped_ns;
} throttle_history;

/* Over one pair. */
typedef struct {
    const gpu *device;
    throttle_history *history;
    int64_t started_ns;
    gpu_throttle_totals at_start, latest;
    unsigned reasons;
    unsigned lowest_capped_mhz[KP_SIDES], highest_free_mhz[KP_SIDES]; /* 0 if never read so. */
} throttle_watch;

typedef struct {
    const char *cause; /* Heat or the like, or NULL. The power cap is normal under load. */
    double clock_gap;  /* Under the power cap, the logarithm of the base's clock over the head's. */
} throttling;

throttle_watch throttle_start(const gpu *device, throttle_history *history);
/* Call it while a side works, or just after. A query can disturb the work, so it asks NVML only
 * where the totals do not tell enough. */
void throttle_sample(throttle_watch *watch, kp_side side);
throttling throttle_end(throttle_watch *watch);

/* Adds the keys that start with "state.gpu". */
void throttle_describe(const throttle_history *history, kp_properties *environment,
                       kp_arena *arena);
