/*
 * Bilinear sampling. A thread makes a few pixels of a row, in every channel, from places that it
 * works out once. Neighbouring lanes make neighbouring pixels, so their loads share cache lines and
 * their stores coalesce; a quad for each thread would spread every load four times as wide.
 */
#pragma once

#include "common/launch.cuh"
#include "warps/maps.h"

constexpr int SAMPLES_PER_THREAD = 4;

/* The two taps along an axis. They stay inside the image, and weigh nothing if `at` is far off. */
struct tap_pair {
    int first;
    float first_weight, second_weight;
};

/* Also for a NaN, which fmaxf drops. */
__device__ inline tap_pair taps_near(float at, int side)
{
    int first = static_cast<int>(fminf(fmaxf(at, 0), static_cast<float>(max_int(side - 2, 0))));
    float beyond = at - static_cast<float>(first);
    return {first, fmaxf(1 - fabsf(beyond), 0), fmaxf(1 - fabsf(beyond - 1), 0)};
}

/* Makes pixels (x, y), (x + STEP, y) and so on of one image. `source` takes a column. */
template <int STEP, typename Source>
__device__ inline void sample_pixels(tensor out, tensor in, int x, int y, const Source &source)
{
    if (x >= out.width || y >= out.height)
        return;
    tap_pair across[SAMPLES_PER_THREAD], down[SAMPLES_PER_THREAD];
#pragma unroll
    for (int i = 0; i < SAMPLES_PER_THREAD; i++) {
        point place = source(x + i * STEP);
        across[i] = taps_near(place.x, in.width);
        down[i] = taps_near(place.y, in.height);
    }

    const bool wide = in.width > 1, tall = in.height > 1;
    const float *plane = in.values;
    float *target = out.values + (y * out.width + x);
#pragma unroll 1
    for (int channel = 0; channel < in.channels; channel++) {
        /* All sixteen loads come before the first use. */
        float4 taps[SAMPLES_PER_THREAD];
#pragma unroll
        for (int i = 0; i < SAMPLES_PER_THREAD; i++) {
            const float *upper = plane + (down[i].first * in.width + across[i].first);
            const float *lower = upper + in.width;
            taps[i] = make_float4(__ldg(upper), wide ? __ldg(upper + 1) : 0,
                                  tall ? __ldg(lower) : 0, wide && tall ? __ldg(lower + 1) : 0);
        }
#pragma unroll
        for (int i = 0; i < SAMPLES_PER_THREAD; i++) {
            float upper = across[i].first_weight * taps[i].x + across[i].second_weight * taps[i].y;
            float lower = across[i].first_weight * taps[i].z + across[i].second_weight * taps[i].w;
            if (x + i * STEP < out.width)
                target[i * STEP] = down[i].first_weight * upper + down[i].second_weight * lower;
        }
        plane += tensor_plane_size(in);
        target += tensor_plane_size(out);
    }
}
