/*
 * A pointwise operation is a formula, and a row ROW(NAME, KIND, SETUP, fields of `operation`...) in
 * a list. rows.h makes the C reference and the table's entry from that row, and engine.cuh the
 * kernel.
 *
 * KIND says what the formula maps:
 *   VALUES    float NAME_value(sample, PLAN), for each value of each channel
 *   PIXELS    rgb NAME_pixel(rgb, PLAN); a gray pixel has only `red`
 * SETUP says what PLAN is:
 *   DRAWN     NAME_parameters, as void NAME_draw(NAME_parameters *, drawing) leaves them
 *   PREPARED  NAME_plan NAME_prepare(const NAME_parameters *, plane_shape), for costly constants
 *   FIXED     an int that means nothing, for an operation without parameters
 *
 * The kernel also calls a formula past the end of a plane, on zeros, and drops the result.
 */
#ifndef KERNELS_POINTWISE_FORMULA_H
#define KERNELS_POINTWISE_FORMULA_H

#include "common/operation.h"
#include "pointwise/arithmetic.h"

enum { POINTWISE_THREADS = 256 };

typedef struct {
    float value;
    int index; /* In its plane. */
    int y;
    int x;
} sample;

typedef struct {
    float red;
    float green;
    float blue;
} rgb;

typedef struct {
    int channel; /* 0 for PIXELS. */
    int height;
    int width;
} plane_shape;

typedef struct {
    draw_stream *stream;
    tensor in;
} drawing;

HOST_AND_DEVICE rgb rgb_of(float red, float green, float blue)
{
    rgb pixel = {red, green, blue};
    return pixel;
}

/* Each declares `plan` for one plane of the batch's image number `index`. */
#define PLAN_DRAWN(op, parameters, index, shape) \
    const op##_parameters plan = ((const op##_parameters *)(parameters))[index]
#define PLAN_PREPARED(op, parameters, index, shape) \
    const op##_plan plan = op##_prepare((const op##_parameters *)(parameters) + (index), shape)
#define PLAN_FIXED(op, parameters, index, shape) const int plan = 0

#define POINTWISE_DECLARE(op, ...) C_LINKAGE operation_launch op##_gpu;

#endif
