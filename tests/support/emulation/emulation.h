/*
 * Runs CUDA kernels on the CPU, for tests. Blocks run one after another, and a block's threads are
 * fibers that yield only at a barrier or a shuffle. A launch returns when its grid has finished.
 * Misuse prints "emulation: ..." and ends the process. Only one thread may launch.
 *
 * Kernel files reach all this through the stand-in <cuda_runtime.h> beside it.
 */
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

/* The order of blocks, warps and lanes. A kernel that lacks a barrier fails in at least one. */
typedef enum { ORDER_FORWARD, ORDER_REVERSE, ORDER_COUNT } emulation_order;
void emulation_set_order(emulation_order order);

#ifdef __cplusplus
}

#include <cstddef>
#include <cstdint>

struct dim3 {
    unsigned x, y, z;
    constexpr dim3(unsigned along_x = 1, unsigned along_y = 1, unsigned along_z = 1) noexcept
        : x(along_x), y(along_y), z(along_z)
    {
    }
};

extern dim3 threadIdx, blockIdx, blockDim, gridDim;

namespace emulation
{

/* Calls `kernel(arguments)` in every thread of the grid. */
void launch(dim3 grid, dim3 block, size_t shared_bytes, void (*kernel)(const void *),
            const void *arguments);

/* Exactly the launch's `shared_bytes`. Each block finds them set to 0xff, a NaN in a float. */
unsigned char *dynamic_shared();

/* `line` tells one barrier in the source from another. */
void block_barrier(int line);

int current_lane();

/* Offers `bits` and returns what `source_lane` offered. The whole warp must take part. */
uint32_t shuffle(unsigned mask, uint32_t bits, int source_lane);

} // namespace emulation
#endif
