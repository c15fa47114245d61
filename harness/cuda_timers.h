/* Timing GPU work, by events behind a gate or by the host's clock.
 *
 * A GPU runs a launch as soon as it arrives, so events around launches would also time the host's
 * delay between them. The gate is a kernel that spins ahead of the start event until the host has
 * queued everything and sets a flag in mapped memory. */
#pragma once

#include "cpu_backend.h"
#include "cuda_memory.h"
#include "text.h"

#if KP_CUDA
typedef struct {
    volatile int open;      /* Written by the host. */
    volatile int timed_out; /* Written by the GPU. */
} kp__gate;

typedef struct {
    cudaStream_t own_stream;
    cudaEvent_t start, stop;
    kp__gate *gate, *gate_on_device;
    void *cache_filler;
    size_t cache_bytes;
    cudaGraphExec_t graph;
} kp__cuda_context;

/* Timed work that waits for the GPU keeps the host from opening the gate, so it has to give up:
 * after about half a second at 2 GHz. */
static __global__ void kp__gate_kernel(kp__gate *gate)
{
    const long long patience_cycles = 1000000000;
    long long began = clock64();
    while (!gate->open) {
        if (clock64() - began > patience_cycles) {
            gate->timed_out = 1;
            return;
        }
    }
}

static inline bool kp__cuda_prepare(kp__cuda_context *cuda, const kp__batch *batch,
                                    kp__outcome *outcome)
{
    if (batch->cold && cuda->cache_bytes &&
        !kp__cuda_ok(cudaMemsetAsync(cuda->cache_filler, 0, cuda->cache_bytes, batch->stream),
                     "clearing the L2 cache", outcome))
        return false;
    return kp__cuda_wait("before the timed work", outcome);
}

static inline void kp__events_start(kp__device *device, const kp__batch *batch,
                                    kp__outcome *outcome)
{
    kp__cuda_context *cuda = (kp__cuda_context *)device->context;
    if (!kp__cuda_prepare(cuda, batch, outcome))
        return;
    cuda->gate->open = 0;
    cuda->gate->timed_out = 0;
    if (batch->gated) {
        KP__LAUNCH(kp__gate_kernel, 1, 1, batch->stream, cuda->gate_on_device);
        if (!kp__cuda_ok(cudaGetLastError(), "holding back the stream", outcome))
            return;
    }
    if (!kp__cuda_ok(cudaEventRecord(cuda->start, batch->stream), "starting the timer", outcome))
        cuda->gate->open = 1;
}

static inline bool kp__events_stop(double *elapsed_ns, kp__device *device, const kp__batch *batch,
                                   kp__outcome *outcome)
{
    kp__cuda_context *cuda = (kp__cuda_context *)device->context;
    const char *step = "in the timed work";
    float elapsed_ms = 0;
    /* The stream is left alone after a failure: a benchmark that has returned may have freed it. */
    if (outcome->status == KP__OK)
        kp__cuda_ok(cudaEventRecord(cuda->stop, batch->stream), step, outcome);
    __sync_synchronize(); /* The queue's writes must reach the GPU before the flag does. */
    cuda->gate->open = 1;
    if (kp__cuda_wait(step, outcome) && outcome->status == KP__OK)
        kp__cuda_ok(cudaEventElapsedTime(&elapsed_ms, cuda->start, cuda->stop), step, outcome);
    *elapsed_ns = (double)kp__round(elapsed_ms * 1e6); /* The fraction is float error. */
    return !cuda->gate->timed_out;
}

static inline void kp__cuda_wall_start(kp__device *device, const kp__batch *batch,
                                       kp__outcome *outcome)
{
    if (kp__cuda_prepare((kp__cuda_context *)device->context, batch, outcome))
        kp__wall_start(device, batch, outcome);
}

static inline bool kp__cuda_wall_stop(double *elapsed_ns, kp__device *device,
                                      const kp__batch *batch, kp__outcome *outcome)
{
    kp__cuda_wait("in the timed work", outcome);
    return kp__wall_stop(elapsed_ns, device, batch, outcome);
}

static inline void kp__cuda_add_timers(kp__device *device)
{
    /* At 40 microseconds a tick is 1.25%, below the default threshold. No kernel takes much under
     * 1.5, so that length also keeps a batch within the 32 or so launches that fit behind the gate,
     * however many of them one iteration makes. */
    kp__timer *events = &device->timers[KP__GPU_TIME];
    events->tick_ns = 500;
    events->enough_ns = 40e3;
    events->max_iterations = 16;
    events->can_gate = true;
    events->start = kp__events_start;
    events->stop = kp__events_stop;

    /* A batch would share one synchronise, which is part of what this instrument measures. */
    kp__timer *wall = &device->timers[KP__WALL_TIME];
    wall->tick_ns = device->clock.tick_ns;
    wall->max_iterations = 1;
    wall->start = kp__cuda_wall_start;
    wall->stop = kp__cuda_wall_stop;
}
#endif
