/* Timing GPU work, by events behind a gate or by the host's clock.
 *
 * A GPU runs a launch as soon as it arrives, so events around launches would also time the host's
 * delay between them. The gate is a kernel that spins ahead of the start event until the host has
 * queued everything and sets a flag in mapped memory. All streams wait for the start event, and
 * the stop event waits for all streams.
 *
 * On some GPUs events fall on a coarse tick, and work starts on one, so that every timing of a
 * kernel is rounded the same way. There a delay follows the work and is subtracted again. A
 * sample's delays are spread over one tick, so its timings are rounded both ways, in the right
 * proportion. */
#pragma once

#include "cpu_backend.h"
#include "cuda_cache.h"
#include "cuda_streams.h"
#include "text.h"

#if KP_CUDA
typedef struct {
    volatile int open;      /* Written by the host. */
    volatile int timed_out; /* Written by the GPU. */
} kp__gate;

typedef struct {
    cudaStream_t own_stream;
    cudaEvent_t start, stop;
    kp__all_streams streams;
    kp__gate *gate, *gate_on_device;
    kp__cache_filler filler;
    cudaGraphExec_t graph;
    double cycle_ns;        /* Of an SM. */
    double delay_launch_ns; /* What a delay of no cycles adds to a timing. */
} kp__cuda_context;

/* Timed work that waits for the GPU keeps the host from opening the gate, so it has to give up. */
static __global__ void kp__gate_kernel(kp__gate *gate)
{
    const uint64_t timeout_ns = 500000000, began_ns = kp__gpu_now_ns();
    while (!gate->open) {
        if (kp__gpu_now_ns() - began_ns > timeout_ns) {
            gate->timed_out = 1;
            return;
        }
    }
}

/* It counts cycles, since the global timer can be as coarse as the events. The difference is
 * unsigned, so that a move to an SM whose count is behind ends the delay. */
static __global__ void kp__delay_kernel(uint64_t cycles)
{
    const uint64_t began = (uint64_t)clock64();
    while ((uint64_t)clock64() - began < cycles)
        continue;
}

static inline void kp__queue_delay(cudaStream_t stream, double cycles)
{
    KP__LAUNCH(kp__delay_kernel, 1, 1, stream, (uint64_t)cycles);
}

static inline bool kp__cuda_prepare(kp__cuda_context *cuda, const kp__batch *batch,
                                    kp__outcome *outcome)
{
    if (batch->cold && !kp__clear_cache(&cuda->filler, batch->stream, outcome))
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
    cudaError_t error = cudaEventRecord(cuda->start, batch->stream);
    if (!error && batch->gated)
        error = kp__hold_all_streams(&cuda->streams, cuda->start);
    if (!kp__cuda_ok(error, "starting the timer", outcome))
        cuda->gate->open = 1;
}

static inline bool kp__events_stop(double *elapsed_ns, kp__device *device, const kp__batch *batch,
                                   kp__outcome *outcome)
{
    kp__cuda_context *cuda = (kp__cuda_context *)device->context;
    const char *step = "in the timed work";
    const kp__timer *timer = &device->timers[KP__GPU_TIME];
    float elapsed_ms = 0;
    double added_ns = 0;
    /* The stream is left alone after a failure: a benchmark that has returned may have freed it. */
    if (outcome->status == KP__OK)
        kp__cuda_ok(kp__join_all_streams(&cuda->streams, batch->stream), step, outcome);
    if (outcome->status == KP__OK && batch->gated && timer->dithers) {
        double delay_ns = batch->dither * timer->tick_ns;
        kp__queue_delay(batch->stream, delay_ns / cuda->cycle_ns);
        added_ns = cuda->delay_launch_ns + delay_ns;
    }
    if (outcome->status == KP__OK)
        kp__cuda_ok(cudaEventRecord(cuda->stop, batch->stream), step, outcome);
    __sync_synchronize(); /* The queue's writes must reach the GPU before the flag does. */
    cuda->gate->open = 1;
    if (kp__cuda_wait(step, outcome) && outcome->status == KP__OK)
        kp__cuda_ok(cudaEventElapsedTime(&elapsed_ms, cuda->start, cuda->stop), step, outcome);
    *elapsed_ns = (double)kp__round(elapsed_ms * 1e6) - added_ns; /* The fraction is float error. */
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
#endif
