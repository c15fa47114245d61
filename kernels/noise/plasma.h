/*
 * Plasma: a map made by kornia's diamond-square, applied to an image. The map starts as a strip,
 * three points by 2^n + 1, and each level puts new points between the old.
 *
 * A shadow has a hard edge, so the map must be the same bit for bit in C and on a GPU. Every
 * product that meets a sum is therefore either exact or an explicit fmaf.
 */
#ifndef KERNELS_NOISE_PLASMA_H
#define KERNELS_NOISE_PLASMA_H

#include <stdbool.h>

#include "common/operation.h"
#include "noise/random.h"
#include "pointwise/arithmetic.h"

enum { PLASMA_THREADS = 256 };

typedef enum { PLASMA_BRIGHTNESS, PLASMA_CONTRAST, PLASMA_SHADOW } plasma_effect;

typedef struct {
    uint32_t seed;
    float roughness;      /* In [0, 1]. */
    float intensity;      /* Of brightness, or of the shade. */
    float shade_quantity; /* The shade lies where the map is below this. */
} plasma_parameters;

/* The strip's last row and column, and the number of levels that follow it: at least one. */
typedef struct {
    int bottom;
    int right;
    int depth;
} plasma_layout;

typedef struct {
    uint32_t key;
    int bottom;
    int right;
    float scale; /* The weight of chance in a new point. */
    float keep;  /* That of each of its four neighbours. */
} plasma_level;

/* A side below 4 is cut from the map of a side of 4. */
static inline plasma_layout plasma_layout_of(tensor in)
{
    plasma_layout layout = {4, 4, 0};
    while (layout.bottom < in.height - 1)
        layout.bottom *= 2;
    while (layout.right < in.width - 1)
        layout.right *= 2;
    for (; layout.bottom > 2 && layout.right > 2; layout.depth++) {
        layout.bottom /= 2;
        layout.right /= 2;
    }
    return layout;
}

/* A shadow has one map for all channels, and the others one for each. */
HOST_AND_DEVICE int plasma_channels_per_map(plasma_effect effect, tensor in)
{
    return effect == PLASMA_SHADOW ? in.channels : 1;
}

HOST_AND_DEVICE plasma_level plasma_strip(plasma_layout layout, uint32_t seed, int map)
{
    plasma_level strip = {random_bits(seed, map), layout.bottom, layout.right, 1, 0};
    return strip;
}

HOST_AND_DEVICE plasma_level plasma_next(plasma_level level, float roughness)
{
    plasma_level next = {level.key + 0x632be5abU, 2 * level.bottom, 2 * level.right,
                         level.scale * roughness, 0.25F * fmaf(-level.scale, roughness, 1)};
    return next;
}

/* The strip's random numbers are counted along it first. */
HOST_AND_DEVICE float plasma_strip_chance(plasma_level strip, int lane, int along)
{
    return random_unit(strip.key,
                       (uint32_t)lane * (max_int(strip.bottom, strip.right) + 1) + along);
}

/* The sum of the random numbers on either side of an odd place. */
HOST_AND_DEVICE float plasma_strip_pair(plasma_level strip, int lane, int along)
{
    return plasma_strip_chance(strip, lane, along - 1) +
           plasma_strip_chance(strip, lane, along + 1);
}

/* Both ends of the middle lane take the last lane's first point, as they do in kornia. */
HOST_AND_DEVICE float plasma_strip_point(plasma_level strip, int y, int x)
{
    int lane = strip.right == 2 ? x : y;
    int along = strip.right == 2 ? y : x;
    int last = max_int(strip.bottom, strip.right);
    bool is_end = lane == 1 && (along == 0 || along == last);
    if (along % 2 == 0 && !is_end)
        return plasma_strip_chance(strip, lane, along) / 3;

    int odd = min_int(along | 1, last - 1);
    float first_pair = plasma_strip_pair(strip, 0, odd);
    float last_pair = plasma_strip_pair(strip, 2, odd);
    float sum = 0.25F * (first_pair + last_pair);
    if (is_end)
        sum += plasma_strip_chance(strip, along ? 2 : 0, along) + plasma_strip_chance(strip, 2, 0);
    else if (lane != 1)
        sum += lane == 0 ? first_pair : last_pair;
    return sum / 3;
}

/*
 * A new point, from the sum of its four neighbours. One on an edge counts its inner neighbour
 * twice, and kornia raises it by a third besides.
 */
HOST_AND_DEVICE float plasma_point(plasma_level level, int y, int x, float sum, bool on_edge)
{
    uint32_t bits = random_bits(level.key, (uint32_t)y * (level.right + 1) + x);
    float chance = (float)(bits >> 8) * (level.scale * 0x1p-24F);
    return fmaf(on_edge ? level.keep * (4.0F / 3) : level.keep, sum, chance);
}

HOST_AND_DEVICE float plasma_apply(plasma_effect effect, plasma_parameters given, float value,
                                   float map)
{
    if (effect == PLASMA_BRIGHTNESS)
        return clip(value + (2 * map - 1) * given.intensity);
    if (effect == PLASMA_CONTRAST)
        return clip((4 * value - 2) * map + 0.5F);
    return clip(value + (map < given.shade_quantity ? given.intensity : 0));
}

size_t plasma_scratch_bytes(tensor in);
void plasma_brightness_draw(void *parameters, draw_stream *stream, tensor in);
void plasma_contrast_draw(void *parameters, draw_stream *stream, tensor in);
void plasma_shadow_draw(void *parameters, draw_stream *stream, tensor in);
void plasma_brightness_reference(const operation_call *call);
void plasma_contrast_reference(const operation_call *call);
void plasma_shadow_reference(const operation_call *call);
C_LINKAGE operation_launch plasma_brightness_gpu;
C_LINKAGE operation_launch plasma_contrast_gpu;
C_LINKAGE operation_launch plasma_shadow_gpu;

#endif
