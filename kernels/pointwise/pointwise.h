/* The pointwise operations. formula.h explains the columns. */
#ifndef KERNELS_POINTWISE_H
#define KERNELS_POINTWISE_H

#include "pointwise/colours.h"
#include "pointwise/illuminations.h"
#include "pointwise/tones.h"

/* A tolerance of 0 is for a formula that has no product to fuse with a sum, and nothing quick. */
#define POINTWISE_LIST(ROW)                                                                     \
    ROW(brightness, VALUES, DRAWN, .tolerance = 0)                                              \
    ROW(contrast, VALUES, DRAWN, .tolerance = 0)                                                \
    ROW(gamma, VALUES, DRAWN, .tolerance = 2e-6)                                                \
    ROW(invert, VALUES, DRAWN, .tolerance = 0)                                                  \
    ROW(posterize, VALUES, DRAWN, .tolerance = 0)                                               \
    ROW(solarize, VALUES, DRAWN, .tolerance = 0)                                                \
    ROW(normalize, VALUES, PREPARED, .tolerance = 0)                                            \
    ROW(denormalize, VALUES, PREPARED, .tolerance = 1e-6)                                       \
    ROW(hue, PIXELS, DRAWN, .channels = RGB_ONLY, .tolerance = 5e-6)                            \
    ROW(saturation, PIXELS, DRAWN, .channels = RGB_ONLY, .tolerance = 2e-6)                     \
    ROW(snow, PIXELS, DRAWN, .channels = RGB_ONLY, .tolerance = 2e-6)                           \
    ROW(grayscale, PIXELS, DRAWN, .channels = RGB_ONLY, .tolerance = 1e-6)                      \
    ROW(grayscale_to_rgb, PIXELS, FIXED, .channels = GRAY_ONLY, .output_shape = three_channels) \
    ROW(rgb_shift, PIXELS, DRAWN, .channels = RGB_ONLY, .tolerance = 0)                         \
    ROW(channel_shuffle, PIXELS, DRAWN, .tolerance = 0)                                         \
    ROW(planckian_jitter, PIXELS, DRAWN, .channels = RGB_ONLY, .tolerance = 0)                  \
    ROW(gaussian_illumination, VALUES, PREPARED, .tolerance = 3e-6)                             \
    ROW(linear_illumination, VALUES, PREPARED, .tolerance = 1e-6)                               \
    ROW(linear_corner_illumination, VALUES, PREPARED, .tolerance = 1e-6)

POINTWISE_LIST(POINTWISE_DECLARE)

#endif
