/* Input data as a function of a key and a position, so that a GPU can make it in parallel. */
#pragma once

#include "api.h"

#ifdef __CUDACC__
#define KP__HOST_AND_DEVICE __host__ __device__
#else
#define KP__HOST_AND_DEVICE
#endif

typedef struct {
    void *buffer;
    size_t count;
    uint64_t key;
    bool is_f32; /* Otherwise bytes. */
    float low, high;
} kp__fill;

/* Output number `index` of the SplitMix64 generator (Steele, Lea and Flood). */
KP__HOST_AND_DEVICE static inline uint64_t kp__random_at(uint64_t key, uint64_t index)
{
    uint64_t bits = key + (index + 1) * 0x9e3779b97f4a7c15U;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
    return bits ^ bits >> 31;
}

/* Fills elements first, first + step, and so on. */
KP__HOST_AND_DEVICE static inline void kp__fill_strided(kp__fill fill, size_t first, size_t step)
{
    double f32_step = ((double)fill.high - fill.low) / (1 << 24);
    for (size_t i = first; i < fill.count; i += step) {
        int32_t top_24_bits = (int32_t)(kp__random_at(fill.key, i) >> 40);
        if (fill.is_f32)
            ((float *)fill.buffer)[i] = (float)(fill.low + f32_step * top_24_bits);
        else
            ((uint8_t *)fill.buffer)[i] = (uint8_t)(top_24_bits >> 16);
    }
}
