/* CUDA errors and device memory. */
#pragma once

#include "device.h"

#if KP_CUDA
#include <cuda_runtime.h>

/* The tests' stand-in runtime, which a host compiler builds, has its own of these two. */
#ifndef KP__LAUNCH
#define KP__LAUNCH(kernel, blocks, threads, stream, argument) \
    kernel<<<blocks, threads, 0, stream>>>(argument)

/* Unlike clock64, it is the same on every SM, so it holds for a kernel that was preempted. */
static __device__ inline uint64_t kp__gpu_now_ns(void)
{
    uint64_t now_ns;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now_ns));
    return now_ns;
}
#endif

/* Returns whether `error` is a success; otherwise ends the benchmark, naming the `step`. */
static inline bool kp__cuda_ok(cudaError_t error, const char *step, kp__outcome *outcome)
{
    if (error == cudaSuccess)
        return true;
    cudaGetLastError(); /* Or the next benchmark would find it. */
    kp__end_with(outcome, error == cudaErrorMemoryAllocation ? KP__FAILED_MEMORY : KP__FAILED_CUDA,
                 "%s: %s (%s)", step, cudaGetErrorString(error), cudaGetErrorName(error));
    return false;
}

static inline void kp__cuda_blame(int error, kp__outcome *outcome)
{
    kp__cuda_ok((cudaError_t)error, "a CUDA call of the benchmark", outcome);
}

/* A launch that is refused shows only in the last error, and a kernel that faults in the wait. The
 * wait is for the whole device, so that nothing stays queued while the other side is measured. */
static inline bool kp__cuda_wait(const char *step, kp__outcome *outcome)
{
    return kp__cuda_ok(cudaDeviceSynchronize(), step, outcome) &&
           kp__cuda_ok(cudaGetLastError(), step, outcome);
}

/* A ruined context outranks what the benchmark said, because the runner must restart the process.
 * A refused call explains a failure better than the benchmark did, but a skip is the benchmark's
 * considered answer to it. */
static inline void kp__cuda_settle(kp__outcome *outcome)
{
    const char *step = "outside the timed loop";
    kp__outcome found = {KP__OK, ""};
    if (!kp__cuda_ok(cudaDeviceSynchronize(), step, &found)) {
        if (outcome->status != KP__FAILED_CUDA)
            *outcome = found;
    } else if (!kp__cuda_ok(cudaGetLastError(), step, &found)) {
        if (outcome->status == KP__OK || outcome->status == KP__FAILED_ERROR)
            *outcome = found;
    }
}

static inline void kp__cuda_release(void *buffer)
{
    cudaFree(buffer);
}

static inline void *kp__cuda_alloc(size_t bytes, kp__outcome *outcome)
{
    char step[80];
    void *buffer = NULL;
    snprintf(step, sizeof step, "allocating %zu bytes on the GPU", bytes);
    if (!kp__cuda_ok(cudaMalloc(&buffer, bytes), step, outcome))
        return NULL;
    /* Without the wait, the memset could land after work on a non-blocking stream. */
    if (kp__cuda_ok(cudaMemset(buffer, 0xff, bytes), step, outcome) &&
        kp__cuda_wait("outside the timed loop", outcome))
        return buffer;
    kp__cuda_release(buffer);
    return NULL;
}

static inline void kp__cuda_copy(void *to, const void *from, size_t bytes, kp__outcome *outcome)
{
    if (kp__cuda_wait("before a copy", outcome) &&
        kp__cuda_ok(cudaMemcpy(to, from, bytes, cudaMemcpyDefault), "copying", outcome))
        kp__cuda_wait("copying", outcome);
}

static __global__ void kp__fill_kernel(kp__fill fill)
{
    kp__fill_strided(fill, (size_t)blockIdx.x * blockDim.x + threadIdx.x,
                     (size_t)gridDim.x * blockDim.x);
}

enum { KP__BLOCK_THREADS = 256 };

/* For a kernel whose threads stride over `count` items. */
static inline unsigned kp__block_count(size_t count)
{
    const unsigned max_blocks = 4096;
    size_t needed = count / KP__BLOCK_THREADS + 1;
    return needed < max_blocks ? (unsigned)needed : max_blocks;
}

/* On the device, since every fresh process fills again, and a bare nvcc leaves host code at -O0. */
static inline void kp__cuda_fill(kp__fill fill, kp__outcome *outcome)
{
    if (!kp__cuda_wait("before a fill", outcome))
        return;
    KP__LAUNCH(kp__fill_kernel, kp__block_count(fill.count), KP__BLOCK_THREADS, 0, fill);
    kp__cuda_wait("filling a buffer", outcome);
}
#endif
