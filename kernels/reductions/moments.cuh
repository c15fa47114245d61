/* The count, mean and spread of a set of values, in the form that Welford's method keeps them. */
#pragma once

#include "common/launch.cuh"

struct moments {
    float count;
    float mean;
    float squares; /* The sum of squared distances from the mean. */
};

/* The moments of the first `count` values, at least one, by two passes over registers. */
template <int CAPACITY>
__device__ inline moments moments_of(const float (&values)[CAPACITY], int count)
{
    float sum = 0;
#pragma unroll
    for (int i = 0; i < CAPACITY; i++)
        sum += i < count ? values[i] : 0;
    moments result = {static_cast<float>(count), __fdividef(sum, count), 0};
#pragma unroll
    for (int i = 0; i < CAPACITY; i++) {
        float distance = i < count ? values[i] - result.mean : 0;
        result.squares += distance * distance;
    }
    return result;
}

/* The moments of two sets together, by the formula of Chan, Golub and LeVeque. Either may be empty.
 */
__device__ inline moments merge(moments a, moments b)
{
    float count = a.count + b.count;
    float share_of_b = __fdividef(b.count, fmaxf(count, 1));
    float gap = b.mean - a.mean;
    return {count, a.mean + gap * share_of_b,
            a.squares + b.squares + gap * gap * a.count * share_of_b};
}

/*
 * Merges the lanes that lie a multiple of `stride`, a power of two, apart. The whole warp calls it,
 * and the first `stride` lanes get the results.
 */
__device__ inline moments merge_lanes(moments own, int stride)
{
    for (int offset = WARP_LANES / 2; offset >= stride; offset /= 2)
        own = merge(own, {__shfl_down_sync(ALL_LANES, own.count, offset),
                          __shfl_down_sync(ALL_LANES, own.mean, offset),
                          __shfl_down_sync(ALL_LANES, own.squares, offset)});
    return own;
}
