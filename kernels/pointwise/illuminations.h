/*
 * Formulas that add a pattern of light. kornia makes the pattern as an image and searches it for
 * its extremes. Here those come from closed forms, so that the pattern never touches memory.
 */
#ifndef KERNELS_POINTWISE_ILLUMINATIONS_H
#define KERNELS_POINTWISE_ILLUMINATIONS_H

#include "pointwise/formula.h"

/* kornia adds this to a pattern's range before it divides by that. */
#define RANGE_EPSILON 1e-6F

static inline float draw_signed(draw_stream *stream, float low, float high)
{
    float size = draw_uniform(stream, low, high);
    return draw_int(stream, 0, 1) ? size : -size;
}

typedef struct {
    float gain; /* With its sign. */
    /*
     * The brightest edge: bottom, top, right, left. Or the brightest corner: bottom right, bottom
     * left, top right, top left.
     */
    int direction;
} linear_illumination_parameters, linear_corner_illumination_parameters;

typedef struct {
    float at_origin;
    float per_row;
    float per_column;
} linear_illumination_plan, linear_corner_illumination_plan;

/* The slope that climbs by `rise` from the first of `size` pixels to the last. */
HOST_AND_DEVICE float ramp_slope(float rise, int size)
{
    return size > 1 ? quick_ratio(rise, (float)(size - 1)) : 0;
}

static inline void linear_illumination_draw(linear_illumination_parameters *drawn, drawing from)
{
    drawn->gain = draw_signed(from.stream, 0.01F, 0.2F);
    drawn->direction = draw_int(from.stream, 0, 3);
}

HOST_AND_DEVICE linear_illumination_plan
linear_illumination_prepare(const linear_illumination_parameters *given, plane_shape shape)
{
    int falls = given->direction & 1;
    int across = given->direction & 2;
    float slope =
        ramp_slope(falls ? -given->gain : given->gain, across ? shape.width : shape.height);
    linear_illumination_plan plan = {falls ? given->gain : 0, across ? 0 : slope,
                                     across ? slope : 0};
    return plan;
}

HOST_AND_DEVICE float linear_illumination_value(sample in, linear_illumination_plan plan)
{
    return clip(in.value + plan.at_origin + plan.per_row * (float)in.y +
                plan.per_column * (float)in.x);
}

#define linear_corner_illumination_draw linear_illumination_draw
#define linear_corner_illumination_value linear_illumination_value

HOST_AND_DEVICE linear_corner_illumination_plan linear_corner_illumination_prepare(
    const linear_corner_illumination_parameters *given, plane_shape shape)
{
    float ramps = (float)((shape.height > 1) + (shape.width > 1));
    float rise = quick_ratio(given->gain, ramps + RANGE_EPSILON);
    int falls_across = given->direction & 1 && shape.width > 1;
    int falls_down = given->direction & 2 && shape.height > 1;
    linear_corner_illumination_plan plan = {rise * (float)(falls_across + falls_down),
                                            ramp_slope(falls_down ? -rise : rise, shape.height),
                                            ramp_slope(falls_across ? -rise : rise, shape.width)};
    return plan;
}

typedef struct {
    float gain; /* With its sign. The others are shares of the width or the height. */
    float sigma_x;
    float center_x;
    float sigma_y;
    float center_y;
} gaussian_illumination_parameters;

/* Along one axis, the light at a pixel is 2 to the power of minus its distance squared. */
typedef struct {
    float center;
    float per_pixel;
    float nearest; /* Distances. */
    float farthest;
    float sum; /* Of the light at all pixels, over that at the nearest. */
} bell;

typedef struct {
    bell across;
    bell down;
    float darkest;
    float scale;
} gaussian_illumination_plan;

HOST_AND_DEVICE bell bell_along(int size, float sigma, float center)
{
    const float root_ln2 = 0.83255461F;
    float pixels = (float)size;
    float half = size % 2 ? 0 : 0.5F;
    float spread = 1.41421356F * sigma * pixels;
    float per_spread = quick_ratio(1, spread);
    bell made;
    made.center = rintf(center * pixels) - half;
    made.per_pixel = per_spread * (1 / root_ln2);
    made.nearest = greater(half, made.center - (pixels - 1)) * made.per_pixel;
    made.farthest = greater(fabsf(made.center), fabsf(pixels - 1 - made.center)) * made.per_pixel;

    /*
     * The sum only weighs RANGE_EPSILON, so it matters when it is large, and then the integral is
     * close to it. The bounds hold the integral of a bell narrower than a pixel in check.
     */
    float whole = 1.77245385F * spread;
    float inside = 0.5F * (erff((made.center + 0.5F) * per_spread) +
                           erff((pixels - 0.5F - made.center) * per_spread));
    float sum = quick_ratio(whole * inside, exp2f(-made.nearest * made.nearest));
    made.sum = lesser(sum, lesser(whole + 2, pixels));
    return made;
}

/*
 * 1 at the brightest pixel. The roundings are spelt out because a flat pattern must cancel against
 * `darkest` exactly: what is left is divided by little more than RANGE_EPSILON.
 */
HOST_AND_DEVICE float bell_light(const gaussian_illumination_plan *plan, float across, float down)
{
    float peak =
        fmaf(plan->across.nearest, plan->across.nearest, plan->down.nearest * plan->down.nearest);
    return exp2f(fmaf(-across, across, fmaf(-down, down, peak)));
}

static inline void gaussian_illumination_draw(gaussian_illumination_parameters *drawn, drawing from)
{
    drawn->gain = draw_signed(from.stream, 0.01F, 0.15F);
    drawn->sigma_x = draw_uniform(from.stream, 0.2F, 1);
    drawn->center_x = draw_uniform(from.stream, 0.1F, 0.9F);
    drawn->sigma_y = draw_uniform(from.stream, 0.2F, 1);
    drawn->center_y = draw_uniform(from.stream, 0.1F, 0.9F);
}

HOST_AND_DEVICE gaussian_illumination_plan
gaussian_illumination_prepare(const gaussian_illumination_parameters *given, plane_shape shape)
{
    gaussian_illumination_plan plan;
    plan.across = bell_along(shape.width, given->sigma_x, given->center_x);
    plan.down = bell_along(shape.height, given->sigma_y, given->center_y);
    plan.darkest = bell_light(&plan, plan.across.farthest, plan.down.farthest);
    float range = greater(1 - plan.darkest, 0) + RANGE_EPSILON * plan.across.sum * plan.down.sum;
    plan.scale = quick_ratio(given->gain, range);
    return plan;
}

HOST_AND_DEVICE float gaussian_illumination_value(sample in, gaussian_illumination_plan plan)
{
    float light = bell_light(&plan, ((float)in.x - plan.across.center) * plan.across.per_pixel,
                             ((float)in.y - plan.down.center) * plan.down.per_pixel);
    return clip(in.value + (light - plan.darkest) * plan.scale);
}

#endif
