/* Random numbers that depend on a key and a counter alone, and so not on who asks or when. */
#ifndef KERNELS_NOISE_RANDOM_H
#define KERNELS_NOISE_RANDOM_H

#include <stdint.h>

#include "common/portable.h"

/*
 * A Weyl sequence through MurmurHash3's finaliser. The key goes in twice, or all keys would give
 * one sequence from different starts. A result can serve as the key of a further stream.
 */
HOST_AND_DEVICE uint32_t random_bits(uint32_t key, uint32_t counter)
{
    uint32_t bits = counter * 0x9e3779b9U + key;
    bits = (bits ^ bits >> 16) * 0x85ebca6bU;
    bits = (bits ^ bits >> 13 ^ key) * 0xc2b2ae35U;
    return bits ^ bits >> 16;
}

/* A multiple of 2^-24 in [0, 1). No step rounds. */
HOST_AND_DEVICE float random_unit(uint32_t key, uint32_t counter)
{
    return (float)(random_bits(key, counter) >> 8) * 0x1p-24F;
}

/* The whole part of `size` times random_unit. */
HOST_AND_DEVICE int random_below(uint32_t key, uint32_t counter, int size)
{
    return (int)((uint64_t)(random_bits(key, counter) >> 8) * (uint32_t)size >> 24);
}

#endif
