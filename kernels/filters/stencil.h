/*
 * kornia's filters over 3 x 3 pixels, the size that its own benchmarks use. Each channel is
 * filtered alone. The kernels and the references share the weights, which follow from an image's
 * parameters.
 */
#ifndef KERNELS_STENCIL_H
#define KERNELS_STENCIL_H

#include <math.h>

#include "common/operation.h"
#include "filters/border.h"

enum { STENCIL_SIDE = 3, STENCIL_THREADS = 256 };

/* The pixels around an output, or their weights, by row and column. */
typedef struct {
    float at[STENCIL_SIDE][STENCIL_SIDE];
} stencil_window;

typedef struct {
    float sigma; /* Positive. */
} gaussian_blur_parameters;

typedef struct {
    float angle;     /* In degrees, anticlockwise, within 360 of zero. */
    float direction; /* From -1 (all weight ahead) to 1 (all behind); clamped to that. */
} motion_blur_parameters;

typedef struct {
    float factor; /* 0 smooths, 1 changes nothing, and more sharpens. */
} sharpness_parameters;

HOST_AND_DEVICE stencil_window symmetric_weights(float centre, float side, float corner)
{
    stencil_window weights = {
        {{corner, side, corner}, {side, centre, side}, {corner, side, corner}}};
    return weights;
}

HOST_AND_DEVICE stencil_window box_weights(void)
{
    return symmetric_weights(1.0F / 9, 1.0F / 9, 1.0F / 9);
}

HOST_AND_DEVICE stencil_window gaussian_weights(gaussian_blur_parameters given)
{
    float falloff = expf(-0.5F / (given.sigma * given.sigma));
    float inner = 1 / (1 + 2 * falloff);
    float outer = falloff * inner;
    return symmetric_weights(inner * inner, inner * outer, outer * outer);
}

/*
 * kornia turns a row of three weights by the angle, and samples it at the nearest pixel. A
 * neighbour thus takes an end's weight if it is within half a pixel of the turned row: if its
 * bearing is within asin(0.5 / distance) of the row's. Comparing angles needs no sine, and the
 * products in that comparison are exact, so a GPU picks the same neighbours as the C code does.
 */
HOST_AND_DEVICE stencil_window motion_weights(motion_blur_parameters given)
{
    float behind = (fminf(fmaxf(given.direction, -1), 1) + 1) / 2;
    float total = 0.5F;
    float near[4]; /* East, north-east, north and north-west. */
    float far[4];  /* Opposite those. */
    for (int line = 0; line < 4; line++) {
        float turn = given.angle - 45.0F * (float)line;
        float half_turns = rintf(turn * (1.0F / 180));
        float reach = line % 2 ? 20.704811F : 30;
        float covered = fabsf(turn - 180 * half_turns) < reach ? 1.0F : 0.0F;
        far[line] = covered * ((int)half_turns % 2 ? 1 - behind : behind);
        near[line] = covered - far[line];
        total += covered;
    }
    float scale = 1 / total;
    stencil_window weights = {{{scale * near[3], scale * near[2], scale * near[1]},
                               {scale * far[0], scale * 0.5F, scale * near[0]},
                               {scale * far[1], scale * far[2], scale * far[3]}}};
    return weights;
}

HOST_AND_DEVICE float weighted_sum(const stencil_window *pixels, const stencil_window *weights)
{
    float sum = 0;
    for (int row = 0; row < STENCIL_SIDE; row++)
        for (int column = 0; column < STENCIL_SIDE; column++)
            sum += weights->at[row][column] * pixels->at[row][column];
    return sum;
}

/* For a pixel inside the outermost ring of its image. That ring stays as it is. */
HOST_AND_DEVICE float sharpened(const stencil_window *pixels, sharpness_parameters given)
{
    stencil_window weights = symmetric_weights(5.0F / 13, 1.0F / 13, 1.0F / 13);
    float smooth = weighted_sum(pixels, &weights);
    return fminf(fmaxf(smooth + (pixels->at[1][1] - smooth) * given.factor, 0), 1);
}

C_LINKAGE void box_blur_reference(const operation_call *call);
C_LINKAGE void gaussian_blur_reference(const operation_call *call);
C_LINKAGE void median_blur_reference(const operation_call *call);
C_LINKAGE void motion_blur_reference(const operation_call *call);
C_LINKAGE void sharpness_reference(const operation_call *call);

C_LINKAGE operation_launch box_blur_gpu;
C_LINKAGE operation_launch gaussian_blur_gpu;
C_LINKAGE operation_launch median_blur_gpu;
C_LINKAGE operation_launch motion_blur_gpu;
C_LINKAGE operation_launch sharpness_gpu;

#endif
