#include "noise/noise.h"
#include "noise/plasma.h"
#include "noise/rain.h"
#include "pointwise/rows.h"

NOISE_LIST(POINTWISE_FUNCTIONS)

/* The number in the kernel's name is the operation's plasma_effect. */
#define PLASMA_ENTRY(op, effect_number, error)                                        \
    {                                                                                 \
        .name = #op, .parameter_bytes = sizeof(plasma_parameters), .draw = op##_draw, \
        .scratch_bytes = plasma_scratch_bytes, .reference = op##_reference,           \
        .launch = KERNEL(op##_gpu), .kernels = "*plasma_tile<*" #effect_number ">*",  \
        .block_size = PLASMA_THREADS, .tolerance = (error)                            \
    }

const operation NOISE_OPERATIONS[] = {
    PLASMA_ENTRY(plasma_brightness, 0, 2e-6),
    PLASMA_ENTRY(plasma_contrast, 1, 2e-6),
    PLASMA_ENTRY(plasma_shadow, 2, 0),
    {
        .name = "rain",
        .parameter_bytes = sizeof(rain_parameters),
        .draw = rain_draw,
        .reference = rain_reference,
        .launch = KERNEL(rain_gpu),
        .kernels = "*rain_*",
        .block_size = POINTWISE_THREADS,
    },
    NOISE_LIST(POINTWISE_ENTRY){0},
};
