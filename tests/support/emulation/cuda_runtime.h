/*
 * Stands in for CUDA's header of this name, so that a C++ compiler takes a kernel file unchanged.
 * It has only what the bundled kernels use.
 */
#pragma once

#include <algorithm>
#include <cmath>
#include <cstring>

#include "emulation.h"

#define __global__
#define __device__
#define __host__
#define __forceinline__ inline
#define __launch_bounds__(...)
#define __align__(bytes) alignas(bytes)
/* Blocks run one at a time, so they can all use the same variable. */
#define __shared__ static
#define __syncthreads() emulation::block_barrier(__LINE__)

#define DYNAMIC_SHARED(name) unsigned char *const name = emulation::dynamic_shared()
#define LAUNCH(kernel, grid, block, shared_bytes, stream, ...) \
    emulation::launch_call(grid, block, shared_bytes, stream, [&] { (kernel)(__VA_ARGS__); })

/* Aligned as on a GPU, so that UBSan reports the loads that would fault there. */
struct alignas(16) float4 {
    float x, y, z, w;
};
struct alignas(16) int4 {
    int x, y, z, w;
};

using cudaStream_t = struct CUstream_st *;

namespace emulation
{

template <typename Call>
void launch_call(dim3 grid, dim3 block, size_t shared_bytes, cudaStream_t, const Call &call)
{
    auto kernel = [](const void *erased) { (*static_cast<const Call *>(erased))(); };
    launch(grid, block, shared_bytes, kernel, &call);
}

template <typename To, typename From> To same_bits(From from)
{
    static_assert(sizeof(To) == sizeof(From));
    To to;
    memcpy(&to, &from, sizeof to);
    return to;
}

} // namespace emulation

enum cudaMemcpyKind { cudaMemcpyDeviceToDevice };

inline void cudaMemcpyAsync(void *to, const void *from, size_t bytes, cudaMemcpyKind, cudaStream_t)
{
    memcpy(to, from, bytes);
}

inline void cudaMemsetAsync(void *to, int byte, size_t bytes, cudaStream_t)
{
    memset(to, byte, bytes);
}

inline float4 make_float4(float x, float y, float z, float w)
{
    return {x, y, z, w};
}

/* Only one thread runs at a time. These are atomic so that TSan sees no race in them. */
inline unsigned atomicAdd(unsigned *address, unsigned value)
{
    return __atomic_fetch_add(address, value, __ATOMIC_RELAXED);
}

inline unsigned atomicMax(unsigned *address, unsigned value)
{
    unsigned old = __atomic_load_n(address, __ATOMIC_RELAXED);
    __atomic_store_n(address, std::max(old, value), __ATOMIC_RELAXED);
    return old;
}

inline float atomicExch(float *address, float value)
{
    float old;
    __atomic_exchange(address, &value, &old, __ATOMIC_RELAXED);
    return old;
}

template <typename Value> Value __ldg(const Value *address)
{
    return *address;
}

template <typename Value> void __stwb(Value *address, Value value)
{
    *address = value;
}

template <typename Value> Value __shfl_sync(unsigned mask, Value value, int source_lane)
{
    using emulation::same_bits;
    return same_bits<Value>(emulation::shuffle(mask, same_bits<uint32_t>(value), source_lane));
}

/* A lane with no source that far up keeps its own value. */
template <typename Value> Value __shfl_down_sync(unsigned mask, Value value, int offset)
{
    int lane = emulation::current_lane();
    return __shfl_sync(mask, value, lane + offset < 32 ? lane + offset : lane);
}

inline float __uint_as_float(unsigned bits)
{
    return emulation::same_bits<float>(bits);
}

inline float __int_as_float(int bits)
{
    return emulation::same_bits<float>(bits);
}

inline unsigned __float_as_uint(float value)
{
    return emulation::same_bits<unsigned>(value);
}

/* A GPU multiplies by a reciprocal, and so rounds twice. */
inline float __fdividef(float dividend, float divisor)
{
    return dividend * (1 / divisor);
}

/* Each of the four low hexadecimal digits of `selector` picks one of the eight bytes. */
inline unsigned __byte_perm(unsigned low, unsigned high, unsigned selector)
{
    uint64_t bytes = static_cast<uint64_t>(high) << 32 | low;
    unsigned picked = 0;
    for (int place = 0; place < 4; place++)
        picked |= (bytes >> 8 * (selector >> 4 * place & 7) & 0xff) << 8 * place;
    return picked;
}

/* The low word of the pair, after a shift to the right by at most 32. */
inline unsigned __funnelshift_rc(unsigned low, unsigned high, unsigned shift)
{
    return (static_cast<uint64_t>(high) << 32 | low) >> std::min(shift, 32U);
}
