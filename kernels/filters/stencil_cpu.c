/* The references of kornia's filters: one window at a time. */
#include "filters/stencil.h"

static stencil_window window_at(tensor in, int channel, int y, int x, border_mode border)
{
    const float *plane = tensor_plane(in, 0, channel);
    stencil_window pixels;
    for (int i = 0; i < STENCIL_SIDE; i++) {
        int row = border_index(border, y - 1 + i, in.height);
        for (int j = 0; j < STENCIL_SIDE; j++) {
            int column = border_index(border, x - 1 + j, in.width);
            pixels.at[i][j] = row < 0 || column < 0 ? 0 : plane[row * in.width + column];
        }
    }
    return pixels;
}

typedef float pixel_function(tensor in, int channel, int y, int x, const void *context);

static void for_each_pixel(const operation_call *call, pixel_function *pixel, const void *context)
{
    float *out = call->out.values;
    for (int channel = 0; channel < call->in.channels; channel++)
        for (int y = 0; y < call->in.height; y++)
            for (int x = 0; x < call->in.width; x++)
                *out++ = pixel(call->in, channel, y, x, context);
}

typedef struct {
    stencil_window weights;
    border_mode border;
} linear_filter;

static float linear_pixel(tensor in, int channel, int y, int x, const void *context)
{
    const linear_filter *filter = context;
    stencil_window pixels = window_at(in, channel, y, x, filter->border);
    return weighted_sum(&pixels, &filter->weights);
}

void box_blur_reference(const operation_call *call)
{
    for_each_pixel(call, linear_pixel, &(linear_filter){box_weights(), BORDER_REFLECT101});
}

void gaussian_blur_reference(const operation_call *call)
{
    const gaussian_blur_parameters *given = call->parameters;
    linear_filter filter = {gaussian_weights(*given), BORDER_REFLECT101};
    for_each_pixel(call, linear_pixel, &filter);
}

void motion_blur_reference(const operation_call *call)
{
    const motion_blur_parameters *given = call->parameters;
    for_each_pixel(call, linear_pixel, &(linear_filter){motion_weights(*given), BORDER_CONSTANT});
}

static float median_pixel(tensor in, int channel, int y, int x, const void *context)
{
    enum { COUNT = STENCIL_SIDE * STENCIL_SIDE };
    (void)context;
    stencil_window pixels = window_at(in, channel, y, x, BORDER_CONSTANT);
    float sorted[COUNT];
    for (int i = 0; i < COUNT; i++) {
        float value = pixels.at[i / STENCIL_SIDE][i % STENCIL_SIDE];
        int place = i;
        for (; place > 0 && sorted[place - 1] > value; place--)
            sorted[place] = sorted[place - 1];
        sorted[place] = value;
    }
    return sorted[COUNT / 2];
}

void median_blur_reference(const operation_call *call)
{
    for_each_pixel(call, median_pixel, NULL);
}

static float sharp_pixel(tensor in, int channel, int y, int x, const void *context)
{
    const sharpness_parameters *given = context;
    stencil_window pixels = window_at(in, channel, y, x, BORDER_CONSTANT);
    if (y == 0 || x == 0 || y == in.height - 1 || x == in.width - 1)
        return pixels.at[1][1];
    return sharpened(&pixels, *given);
}

void sharpness_reference(const operation_call *call)
{
    for_each_pixel(call, sharp_pixel, call->parameters);
}
