/* The noises and masks that are formulas for the pointwise engine. */
#ifndef KERNELS_NOISE_H
#define KERNELS_NOISE_H

#include "noise/random.h"
#include "pointwise/formula.h"

typedef struct {
    uint32_t seed;
    float mean;
    float std;
} gaussian_noise_parameters, gaussian_noise_plan;

static inline void gaussian_noise_draw(gaussian_noise_parameters *drawn, drawing from)
{
    drawn->seed = draw_bits(from.stream);
    drawn->mean = 0;
    drawn->std = 1;
}

HOST_AND_DEVICE gaussian_noise_plan gaussian_noise_prepare(const gaussian_noise_parameters *given,
                                                           plane_shape shape)
{
    gaussian_noise_plan plan = {random_bits(given->seed, shape.channel), given->mean, given->std};
    return plan;
}

/* Box and Muller's transform. Two neighbours share a point, which a kernel computes once. */
HOST_AND_DEVICE float gaussian_noise_value(sample in, gaussian_noise_plan plan)
{
    /* The root would magnify a quick logarithm's error near 1 into a thousandth. */
    float radius = quick_sqrt(-2 * logf(1 - random_unit(plan.seed, in.index & ~1)));
    float angle = 6.2831853F * (random_unit(plan.seed, in.index | 1) - 0.5F);
    float normal = radius * (in.index & 1 ? quick_sin(angle) : quick_cos(angle));
    return in.value + (plan.mean + plan.std * normal);
}

typedef struct {
    uint32_t seed;
    float amount;
    float salt_vs_pepper;
} salt_and_pepper_noise_parameters;

static inline void salt_and_pepper_noise_draw(salt_and_pepper_noise_parameters *drawn, drawing from)
{
    drawn->seed = draw_bits(from.stream);
    drawn->amount = draw_uniform(from.stream, 0.01F, 0.06F);
    drawn->salt_vs_pepper = draw_uniform(from.stream, 0.4F, 0.6F);
}

/* One number decides both whether and which, and for all of a pixel's channels. */
HOST_AND_DEVICE float salt_and_pepper_noise_value(sample in, salt_and_pepper_noise_parameters given)
{
    float chance = random_unit(given.seed, in.index);
    float grain = chance < given.amount * given.salt_vs_pepper ? 1.0F : 0.0F;
    return chance < given.amount ? grain : in.value;
}

typedef struct {
    int x;
    int y;
    int width;
    int height;
    float value;
} erasing_parameters;

static inline int erasing_side(float squared, int limit)
{
    return min_int(max_int((int)rintf(sqrtf(squared)), 1), limit);
}

static inline void erasing_draw(erasing_parameters *drawn, drawing from)
{
    float area = draw_uniform(from.stream, 0.02F, 0.33F) * (float)tensor_plane_size(from.in);
    float ratio = draw_int(from.stream, 0, 1) ? draw_uniform(from.stream, 0.3F, 1)
                                              : draw_uniform(from.stream, 1, 3.3F);
    drawn->width = erasing_side(area / ratio, from.in.width);
    drawn->height = erasing_side(area * ratio, from.in.height);
    drawn->x = draw_int(from.stream, 0, from.in.width - drawn->width);
    drawn->y = draw_int(from.stream, 0, from.in.height - drawn->height);
    drawn->value = 0;
}

HOST_AND_DEVICE float erasing_value(sample in, erasing_parameters box)
{
    int inside = (unsigned)(in.x - box.x) < (unsigned)box.width &&
                 (unsigned)(in.y - box.y) < (unsigned)box.height;
    return inside ? box.value : in.value;
}

#define NOISE_LIST(ROW)                                       \
    ROW(gaussian_noise, VALUES, PREPARED, .tolerance = 2e-5)  \
    ROW(salt_and_pepper_noise, VALUES, DRAWN, .tolerance = 0) \
    ROW(erasing, VALUES, DRAWN, .tolerance = 0)

NOISE_LIST(POINTWISE_DECLARE)

#endif
