/* Formulas that map each value by itself. */
#ifndef KERNELS_POINTWISE_TONES_H
#define KERNELS_POINTWISE_TONES_H

#include <float.h>

#include "pointwise/formula.h"

typedef struct {
    float factor;
} brightness_parameters, contrast_parameters;

static inline void brightness_draw(brightness_parameters *drawn, drawing from)
{
    drawn->factor = draw_uniform(from.stream, 0.1F, 1);
}

HOST_AND_DEVICE float brightness_value(sample in, brightness_parameters given)
{
    return clip(in.value + (given.factor - 1));
}

static inline void contrast_draw(contrast_parameters *drawn, drawing from)
{
    drawn->factor = draw_uniform(from.stream, 0.1F, 1);
}

HOST_AND_DEVICE float contrast_value(sample in, contrast_parameters given)
{
    return clip(in.value * given.factor);
}

typedef struct {
    float gamma;
    float gain;
} gamma_parameters;

static inline void gamma_draw(gamma_parameters *drawn, drawing from)
{
    drawn->gamma = draw_uniform(from.stream, 0, 1);
    drawn->gain = draw_uniform(from.stream, 0, 1);
}

HOST_AND_DEVICE float gamma_value(sample in, gamma_parameters given)
{
    /* A finite logarithm makes 0 to the power 0 come out as 1. */
    float logarithm = greater(quick_log2(in.value), -FLT_MAX);
    return clip(given.gain * exp2f(given.gamma * logarithm));
}

typedef struct {
    float max_val;
} invert_parameters;

static inline void invert_draw(invert_parameters *drawn, drawing from)
{
    (void)from;
    drawn->max_val = 1;
}

HOST_AND_DEVICE float invert_value(sample in, invert_parameters given)
{
    return given.max_val - in.value;
}

typedef struct {
    int bits; /* From 0 to 8. With all 8, values are not even cut to 256 levels. */
} posterize_parameters;

static inline void posterize_draw(posterize_parameters *drawn, drawing from)
{
    drawn->bits = (int)rintf(draw_uniform(from.stream, 3, 8));
}

HOST_AND_DEVICE float posterize_value(sample in, posterize_parameters given)
{
    int level = (int)(in.value * 255) & 0xff00 >> given.bits;
    return given.bits == 8 ? in.value : (float)level * (1.0F / 255);
}

typedef struct {
    float threshold;
    float addition;
} solarize_parameters;

static inline void solarize_draw(solarize_parameters *drawn, drawing from)
{
    drawn->threshold = draw_uniform(from.stream, 0.4F, 0.6F);
    drawn->addition = draw_uniform(from.stream, -0.1F, 0.1F);
}

HOST_AND_DEVICE float solarize_value(sample in, solarize_parameters given)
{
    float value = clip(in.value + given.addition);
    return value < given.threshold ? value : 1 - value;
}

typedef struct {
    float mean[3];
    float std[3];
} normalize_parameters, denormalize_parameters;

typedef struct {
    float mean;
    float scale;
} normalize_plan, denormalize_plan;

static inline void normalize_draw(normalize_parameters *drawn, drawing from)
{
    (void)from;
    const normalize_parameters fixed = {{25, 25, 25}, {2.5F, 2.5F, 2.5F}};
    *drawn = fixed;
}

HOST_AND_DEVICE normalize_plan normalize_prepare(const normalize_parameters *given,
                                                 plane_shape shape)
{
    normalize_plan plan = {given->mean[shape.channel], 1 / given->std[shape.channel]};
    return plan;
}

HOST_AND_DEVICE float normalize_value(sample in, normalize_plan plan)
{
    return (in.value - plan.mean) * plan.scale;
}

static inline void denormalize_draw(denormalize_parameters *drawn, drawing from)
{
    (void)from;
    const denormalize_parameters fixed = {{0, 0, 0}, {1, 1, 1}};
    *drawn = fixed;
}

HOST_AND_DEVICE denormalize_plan denormalize_prepare(const denormalize_parameters *given,
                                                     plane_shape shape)
{
    denormalize_plan plan = {given->mean[shape.channel], given->std[shape.channel]};
    return plan;
}

HOST_AND_DEVICE float denormalize_value(sample in, denormalize_plan plan)
{
    return in.value * plan.scale + plan.mean;
}

#endif
