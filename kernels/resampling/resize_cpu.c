/* Resize in C: every row to its new width, then every column to its new height. */
#include "resampling/resize.h"

#include <string.h>

static uint8_t nearest_level(int32_t sum)
{
    return (uint8_t)min_int(max_int(sum + RESIZE_HALF_LEVEL, 0) >> RESIZE_FRACTION_BITS, UINT8_MAX);
}

static void resize_row_u8(uint8_t *restrict out, const uint8_t *in, const resize_taps *columns,
                          int width)
{
    for (const resize_taps *taps = columns; taps < columns + width; taps++) {
        int32_t sum = 0;
        for (int tap = 0; tap < taps->count; tap++)
            sum += taps->fixed_weights[tap] * in[taps->first + tap];
        *out++ = nearest_level(sum);
    }
}

static void resize_row_f32(float *restrict out, const float *in, const resize_taps *columns,
                           int width)
{
    for (const resize_taps *taps = columns; taps < columns + width; taps++) {
        float sum = 0;
        for (int tap = 0; tap < taps->count; tap++)
            sum += taps->weights[tap] * in[taps->first + tap];
        *out++ = sum;
    }
}

static void blend_rows_u8(uint8_t *restrict out, image in, const resize_taps *taps,
                          int32_t *restrict sums)
{
    memset(sums, 0, in.width * sizeof *sums);
    for (int tap = 0; tap < taps->count; tap++) {
        const uint8_t *row = image_row(in, taps->first + tap);
        for (int x = 0; x < in.width; x++)
            sums[x] += taps->fixed_weights[tap] * row[x];
    }
    for (int x = 0; x < in.width; x++)
        out[x] = nearest_level(sums[x]);
}

static void blend_rows_f32(float *restrict out, image in, const resize_taps *taps)
{
    memset(out, 0, in.width * sizeof *out);
    for (int tap = 0; tap < taps->count; tap++) {
        const float *row = image_row(in, taps->first + tap);
        for (int x = 0; x < in.width; x++)
            out[x] += taps->weights[tap] * row[x];
    }
}

void resize_cpu(image out, image in, const resize_plan *plan, void *scratch)
{
    int32_t *sums = scratch;
    image between = image_packed(sums + out.width, in.type, in.height, out.width);

    for (int y = 0; y < in.height; y++) {
        if (in.type == PIXEL_U8)
            resize_row_u8(image_row(between, y), image_row(in, y), plan->columns, out.width);
        else
            resize_row_f32(image_row(between, y), image_row(in, y), plan->columns, out.width);
    }
    for (int y = 0; y < out.height; y++) {
        if (in.type == PIXEL_U8)
            blend_rows_u8(image_row(out, y), between, &plan->rows[y], sums);
        else
            blend_rows_f32(image_row(out, y), between, &plan->rows[y]);
    }
}
