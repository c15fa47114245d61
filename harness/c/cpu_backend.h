/* Host memory, and timing by the host's clock. */
#pragma once

#include <stdlib.h>
#include <string.h>

#include "simulation.h"

static inline void *kp__host_alloc(size_t bytes, kp__outcome *outcome)
{
    const size_t alignment = 64;
    void *buffer = NULL;
    if (bytes <= PTRDIFF_MAX - alignment)
        buffer = aligned_alloc(alignment, (bytes + alignment - 1) / alignment * alignment);
    if (!buffer) {
        kp__end_with(outcome, KP__FAILED_MEMORY, "cannot allocate %zu bytes of host memory", bytes);
        return NULL;
    }
    return memset(buffer, 0xff, bytes);
}

static inline void kp__host_copy(void *to, const void *from, size_t bytes, kp__outcome *outcome)
{
    (void)outcome;
    memmove(to, from, bytes);
}

static inline void kp__host_fill(kp__fill fill, kp__outcome *outcome)
{
    (void)outcome;
    kp__fill_strided(fill, 0, 1);
}

static inline const kp__memory *kp__host_memory(void)
{
    static const kp__memory memory = {kp__host_alloc, free, kp__host_copy, kp__host_fill};
    return &memory;
}

static inline void kp__wall_start(kp__device *device, const kp__batch *batch, kp__outcome *outcome)
{
    (void)batch;
    (void)outcome;
    device->started_ns = device->clock.now_ns();
}

static inline bool kp__wall_stop(double *elapsed_ns, kp__device *device, const kp__batch *batch,
                                 kp__outcome *outcome)
{
    (void)batch;
    (void)outcome;
    *elapsed_ns = (double)(device->clock.now_ns() - device->started_ns);
    return true;
}

static inline void kp__cpu_open(kp__device *device)
{
    kp__timer *wall = &device->timers[KP__WALL_TIME];
    wall->tick_ns = device->clock.tick_ns;
    wall->enough_ns = wall->tick_ns > 200 ? 1000 * wall->tick_ns : 200e3;
    wall->max_iterations = 1000000;
    wall->start = kp__wall_start;
    wall->stop = kp__wall_stop;
    kp__simulation_open(device);
    device->memory = *kp__host_memory();
}
