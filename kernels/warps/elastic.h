/* The elastic transform: each pixel is displaced by a field of uniform noise, smoothed. */
#ifndef KERNELS_WARPS_ELASTIC_H
#define KERNELS_WARPS_ELASTIC_H

#include "common/operation.h"
#include "warps/maps.h"

enum { ELASTIC_RADIUS = 31, ELASTIC_TAPS = 2 * ELASTIC_RADIUS + 1, ELASTIC_SIGMA = 32 };

typedef struct {
    uint32_t seed;
    point alpha; /* Scales the smoothed noise, into distances on the grid. */
} elastic_transform_parameters;

/* Two values in (-1, 1) for the pixel at `index` of a plane: the halves of one hash. */
HOST_AND_DEVICE point elastic_noise(uint32_t seed, uint32_t index)
{
    uint32_t bits = (index * 0x9e3779b9U) ^ seed;
    bits = (bits ^ bits >> 16) * 0x85ebca6bU;
    bits = (bits ^ bits >> 13) * 0xc2b2ae35U;
    bits ^= bits >> 16;
    return point_at((float)(bits & 0xffff) * 0x1p-15F + (0x1p-16F - 1),
                    (float)(bits >> 16) * 0x1p-15F + (0x1p-16F - 1));
}

HOST_AND_DEVICE float clamp_to_grid(float value)
{
    return value < -1 ? -1 : value > 1 ? 1 : value;
}

/* Where the pixel `at` lies in the input, given the smoothed noise there. */
HOST_AND_DEVICE point elastic_source(tensor in, point alpha, point at, point smooth)
{
    scaling_map to_grid = pixels_to_grid(in), to_pixels = grid_to_pixels(in);
    point from = scaling_source(&to_grid, at);
    return scaling_source(&to_pixels, point_at(clamp_to_grid(from.x + alpha.x * smooth.x),
                                               clamp_to_grid(from.y + alpha.y * smooth.y)));
}

/* The Gaussian along one axis, which sums to 1. */
C_LINKAGE void elastic_weights(float weights[ELASTIC_TAPS]);

C_LINKAGE void elastic_transform_draw(void *parameters, draw_stream *stream, tensor in);
C_LINKAGE size_t elastic_transform_scratch_bytes(tensor in);
C_LINKAGE void elastic_transform_reference(const operation_call *call);
C_LINKAGE operation_launch elastic_transform_launch;

#endif
