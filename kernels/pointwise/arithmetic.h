/*
 * Float operations that take a GPU one or two instructions. The quick ones are a few units in the
 * last place away from C's, so nothing that decides a threshold may use them.
 */
#ifndef KERNELS_POINTWISE_ARITHMETIC_H
#define KERNELS_POINTWISE_ARITHMETIC_H

#include <math.h>

#include "common/portable.h"

#ifdef __CUDA_ARCH__
#define GPU_OR_C(on_gpu, in_c) (on_gpu)
#else
#define GPU_OR_C(on_gpu, in_c) (in_c)
#endif

/* In C, fminf and fmaxf would be calls. */
HOST_AND_DEVICE float lesser(float a, float b)
{
    return GPU_OR_C(fminf(a, b), a < b ? a : b);
}

HOST_AND_DEVICE float greater(float a, float b)
{
    return GPU_OR_C(fmaxf(a, b), a > b ? a : b);
}

/* The nearest value in [0, 1]. */
HOST_AND_DEVICE float clip(float value)
{
    return GPU_OR_C(__saturatef(value), lesser(greater(value, 0), 1));
}

/* For a divisor that is not negative. 0 / 0 is 0, which suits the hue and saturation of gray. */
HOST_AND_DEVICE float quick_ratio(float dividend, float divisor)
{
    divisor += 1e-30F;
    return GPU_OR_C(__fdividef(dividend, divisor), dividend / divisor);
}

/* For a value that is not negative. */
HOST_AND_DEVICE float quick_sqrt(float value)
{
    return GPU_OR_C(value * rsqrtf(fmaxf(value, 1e-30F)), sqrtf(value));
}

/* Near 1, the error is 2^-22 however small the result. */
HOST_AND_DEVICE float quick_log2(float value)
{
    return GPU_OR_C(__log2f(value), log2f(value));
}

/* These two are within 2^-21 for an angle between -pi and pi. */
HOST_AND_DEVICE float quick_sin(float angle)
{
    return GPU_OR_C(__sinf(angle), sinf(angle));
}

HOST_AND_DEVICE float quick_cos(float angle)
{
    return GPU_OR_C(__cosf(angle), cosf(angle));
}

#endif
