/* Clearing the L2 cache.
 *
 * Overwriting a buffer of the cache's size evicts the benchmark's data, but leaves dirty lines,
 * which the timed work would have to write back. Reading a second such buffer evicts those. */
#pragma once

#include "cuda_memory.h"

#if KP_CUDA
typedef struct {
    uint64_t *written, *read; /* One allocation, of zeros. */
    size_t words;             /* In each; 0 if the cache's size is unknown. */
} kp__cache_filler;

static __global__ void kp__read_kernel(kp__cache_filler filler)
{
    const size_t stride = (size_t)gridDim.x * blockDim.x;
    uint64_t bits = 0;
    for (size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x; i < filler.words; i += stride)
        bits |= filler.read[i];
    if (bits) /* Never, but the compiler must keep the loads. */
        *filler.written = bits;
}

static inline cudaError_t kp__allocate_filler(kp__cache_filler *filler, size_t cache_bytes)
{
    filler->words = cache_bytes / sizeof(uint64_t);
    if (!filler->words)
        return cudaSuccess;
    cudaError_t error = cudaMalloc((void **)&filler->written, 2 * cache_bytes);
    if (error)
        return error;
    filler->read = filler->written + filler->words;
    error = cudaMemset(filler->read, 0, cache_bytes);
    return error ? error : cudaDeviceSynchronize();
}

/* Queues the work, and does not wait for it. */
static inline bool kp__clear_cache(const kp__cache_filler *filler, cudaStream_t stream,
                                   kp__outcome *outcome)
{
    if (!filler->words)
        return true;
    if (!kp__cuda_ok(cudaMemsetAsync(filler->written, 0, filler->words * sizeof(uint64_t), stream),
                     "clearing the L2 cache", outcome))
        return false;
    KP__LAUNCH(kp__read_kernel, kp__block_count(filler->words), KP__BLOCK_THREADS, stream, *filler);
    return true;
}
#endif
