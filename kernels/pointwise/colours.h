/*
 * Formulas that need a pixel's three channels. Those that kornia defines by way of HSV or HLS are
 * solved for RGB here, which leaves one division a pixel and no jump between sectors of hue.
 */
#ifndef KERNELS_POINTWISE_COLOURS_H
#define KERNELS_POINTWISE_COLOURS_H

#include "pointwise/formula.h"

HOST_AND_DEVICE float rgb_highest(rgb in)
{
    return greater(greater(in.red, in.green), in.blue);
}

HOST_AND_DEVICE float rgb_lowest(rgb in)
{
    return lesser(lesser(in.red, in.green), in.blue);
}

/* Multiplies each channel's distance from `pivot` by `scale`, and moves the pivot to `target`. */
HOST_AND_DEVICE rgb rgb_stretch(rgb in, float pivot, float scale, float target)
{
    return rgb_of(target + (in.red - pivot) * scale, target + (in.green - pivot) * scale,
                  target + (in.blue - pivot) * scale);
}

typedef struct {
    float factor; /* For hue, in turns. */
} hue_parameters, saturation_parameters;

static inline void hue_draw(hue_parameters *drawn, drawing from)
{
    drawn->factor = draw_uniform(from.stream, 0, 0.5F);
}

/* A channel is highest within a sixth of a turn of its own hue, and lowest beyond a third. */
HOST_AND_DEVICE float hue_channel(float turns_away, float highest, float chroma)
{
    return highest - chroma * clip(6 * fabsf(turns_away - rintf(turns_away)) - 1);
}

HOST_AND_DEVICE rgb hue_pixel(rgb in, hue_parameters given)
{
    float highest = rgb_highest(in);
    float chroma = highest - rgb_lowest(in);
    float lean = in.red - in.green;
    float primary = 2.0F / 3;
    lean = in.green == highest ? in.blue - in.red : lean;
    primary = in.green == highest ? 1.0F / 3 : primary;
    lean = in.red == highest ? in.green - in.blue : lean;
    primary = in.red == highest ? 0 : primary;
    float hue = primary + quick_ratio(lean, 6 * chroma) + given.factor;
    return rgb_of(hue_channel(hue, highest, chroma), hue_channel(hue - 1.0F / 3, highest, chroma),
                  hue_channel(hue - 2.0F / 3, highest, chroma));
}

static inline void saturation_draw(saturation_parameters *drawn, drawing from)
{
    drawn->factor = draw_uniform(from.stream, 0, 2);
}

HOST_AND_DEVICE rgb saturation_pixel(rgb in, saturation_parameters given)
{
    float highest = rgb_highest(in);
    float to_full = quick_ratio(highest, highest - rgb_lowest(in));
    return rgb_stretch(in, highest, lesser(given.factor, to_full), highest);
}

typedef struct {
    float snow_coefficient; /* Pixels of a lower lightness are brightened. */
    float brightness;       /* At least 1. */
} snow_parameters;

static inline void snow_draw(snow_parameters *drawn, drawing from)
{
    (void)from;
    drawn->snow_coefficient = 0.5F;
    drawn->brightness = 2;
}

HOST_AND_DEVICE rgb snow_pixel(rgb in, snow_parameters given)
{
    float before = 0.5F * (rgb_highest(in) + rgb_lowest(in));
    float after = clip(before * (before < given.snow_coefficient ? given.brightness : 1));
    /* At one saturation, chroma goes with the lightness's distance from black or white. */
    float scale = quick_ratio(lesser(after, 1 - after), lesser(before, 1 - before));
    return rgb_stretch(in, before, scale, after);
}

typedef rgb grayscale_parameters; /* The weights. */

static inline void grayscale_draw(grayscale_parameters *drawn, drawing from)
{
    (void)from;
    *drawn = rgb_of(0.299F, 0.587F, 0.114F);
}

HOST_AND_DEVICE rgb grayscale_pixel(rgb in, grayscale_parameters weights)
{
    float gray = weights.red * in.red + weights.green * in.green + weights.blue * in.blue;
    return rgb_of(gray, gray, gray);
}

static inline tensor three_channels(tensor in)
{
    in.channels = 3;
    return in;
}

HOST_AND_DEVICE rgb grayscale_to_rgb_pixel(rgb in, int no_plan)
{
    (void)no_plan;
    return rgb_of(in.red, in.red, in.red);
}

typedef rgb rgb_shift_parameters;

static inline void rgb_shift_draw(rgb_shift_parameters *drawn, drawing from)
{
    drawn->red = draw_uniform(from.stream, -0.5F, 0.5F);
    drawn->green = draw_uniform(from.stream, -0.5F, 0.5F);
    drawn->blue = draw_uniform(from.stream, -0.5F, 0.5F);
}

HOST_AND_DEVICE rgb rgb_shift_pixel(rgb in, rgb_shift_parameters shift)
{
    return rgb_of(clip(in.red + shift.red), clip(in.green + shift.green),
                  clip(in.blue + shift.blue));
}

typedef struct {
    int channels[3]; /* Where each of the output's comes from. */
} channel_shuffle_parameters;

static inline void channel_shuffle_draw(channel_shuffle_parameters *drawn, drawing from)
{
    int first = draw_int(from.stream, 0, from.in.channels - 1);
    int step = draw_int(from.stream, 1, 2);
    for (int i = 0; i < 3; i++)
        drawn->channels[i] = (first + i * step) % 3;
}

HOST_AND_DEVICE float rgb_channel(rgb in, int channel)
{
    float other = channel == 1 ? in.green : in.blue;
    return channel == 0 ? in.red : other;
}

HOST_AND_DEVICE rgb channel_shuffle_pixel(rgb in, channel_shuffle_parameters given)
{
    return rgb_of(rgb_channel(in, given.channels[0]), rgb_channel(in, given.channels[1]),
                  rgb_channel(in, given.channels[2]));
}

typedef struct {
    float red_gain;
    float blue_gain;
} planckian_jitter_parameters;

/* By Planck's law, a black body's radiance at one wavelength, over that of one at 6,500 K. */
static inline float relative_radiance(float nanometres, float kelvin)
{
    const float second_radiation_constant = 1.438777e7F; /* In nanometre kelvins. */
    float exponent = second_radiation_constant / nanometres;
    return expm1f(exponent / 6500) / expm1f(exponent / kelvin);
}

static inline void planckian_jitter_draw(planckian_jitter_parameters *drawn, drawing from)
{
    /* The wavelengths are the dominant ones of sRGB's primaries. */
    float kelvin = 3000 + 500 * (float)draw_int(from.stream, 0, 24);
    drawn->red_gain = relative_radiance(611, kelvin) / relative_radiance(549, kelvin);
    drawn->blue_gain = relative_radiance(464, kelvin) / relative_radiance(549, kelvin);
}

HOST_AND_DEVICE rgb planckian_jitter_pixel(rgb in, planckian_jitter_parameters given)
{
    return rgb_of(clip(in.red * given.red_gain), in.green, clip(in.blue * given.blue_gain));
}

#endif
