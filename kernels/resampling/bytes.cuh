/*
 * Two instructions on packed bytes that CUDA has no intrinsics for. A GPU that lacks them, and the
 * tests' CPU emulation, get what they mean in C++.
 */
#pragma once

#include <cstdint>

#include "common/launch.cuh"

/* Adds the products of four unsigned bytes with four signed ones. */
__device__ inline int add_byte_products(int sum, unsigned unsigned_bytes, int signed_bytes)
{
#if __CUDA_ARCH__ >= 610
    asm("dp4a.u32.s32 %0, %1, %2, %3;"
        : "=r"(sum)
        : "r"(unsigned_bytes), "r"(signed_bytes), "r"(sum));
#else
    for (int bit = 0; bit < 32; bit += 8)
        sum +=
            static_cast<uint8_t>(unsigned_bytes >> bit) * static_cast<int8_t>(signed_bytes >> bit);
#endif
    return sum;
}

/* Moves `bytes` up by two, and puts two values below them, each clamped to [0, 255]. */
__device__ inline unsigned push_clamped_bytes(unsigned bytes, int higher, int lower)
{
#if __CUDA_ARCH__ >= 720
    asm("cvt.pack.sat.u8.s32.b32 %0, %1, %2, %3;"
        : "=r"(bytes)
        : "r"(higher), "r"(lower), "r"(bytes));
    return bytes;
#else
    auto clamped = [](int value) { return min_int(max_int(value, 0), UINT8_MAX); };
    return bytes << 16 | clamped(higher) << 8 | clamped(lower);
#endif
}
