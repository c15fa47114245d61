/* The warps that keep rows as rows: flips, crops, padding, resizing and translation. */
#ifndef KERNELS_WARPS_UPRIGHT_H
#define KERNELS_WARPS_UPRIGHT_H

#include "warps/solve.h"

/* kornia's benchmarks crop and resize 128 pixels to 64, and pad them to 256. */
static inline tensor halved_shape(tensor in)
{
    in.height = divide_up(in.height, 2);
    in.width = divide_up(in.width, 2);
    return in;
}

static inline tensor doubled_shape(tensor in)
{
    in.height *= 2;
    in.width *= 2;
    return in;
}

HOST_AND_DEVICE window_map horizontal_flip_solve(warp_input given)
{
    return window_at(given.in.width - 1, 0, -1, 1);
}

HOST_AND_DEVICE window_map vertical_flip_solve(warp_input given)
{
    return window_at(0, given.in.height - 1, 1, -1);
}

HOST_AND_DEVICE window_map pad_to_solve(warp_input given)
{
    (void)given;
    return window_at(0, 0, 1, 1);
}

HOST_AND_DEVICE window_map center_crop_solve(warp_input given)
{
    return window_at((given.in.width - given.out.width) / 2,
                     (given.in.height - given.out.height) / 2, 1, 1);
}

typedef struct {
    int left, top;
} crop_parameters;

static inline void crop_draw(void *parameters, draw_stream *stream, tensor in)
{
    crop_parameters *drawn = (crop_parameters *)parameters;
    drawn->left = draw_int(stream, 0, in.width - halved_shape(in).width);
    drawn->top = draw_int(stream, 0, in.height - halved_shape(in).height);
}

HOST_AND_DEVICE window_map crop_solve(warp_input given)
{
    crop_parameters crop = WARP_PARAMETERS(crop, given);
    return window_at(crop.left, crop.top, 1, 1);
}

typedef struct {
    int left, top, width, height;
} resized_crop_parameters;

/* Puts the output's corner pixels on those of the box. */
HOST_AND_DEVICE scaling_map stretch_box(resized_crop_parameters box, tensor out)
{
    scaling_map map = {{(float)(box.width - 1) / side_span(out.width),
                        (float)(box.height - 1) / side_span(out.height)},
                       {(float)box.left, (float)box.top}};
    return map;
}

HOST_AND_DEVICE scaling_map resize_solve(warp_input given)
{
    resized_crop_parameters whole = {0, 0, given.in.width, given.in.height};
    return stretch_box(whole, given.out);
}

/* Takes the first of ten boxes that fits, or else the whole image. */
static inline void resized_crop_draw(void *parameters, draw_stream *stream, tensor in)
{
    resized_crop_parameters box = {0, 0, in.width, in.height};
    for (int attempt = 0; attempt < 10; attempt++) {
        float area = draw_uniform(stream, 0.08F, 1) * (float)tensor_plane_size(in);
        float ratio = powf(4.0F / 3, draw_uniform(stream, -1, 1));
        int width = (int)lroundf(sqrtf(area * ratio));
        int height = (int)lroundf(sqrtf(area / ratio));
        if (width > 0 && width < in.width && height > 0 && height < in.height) {
            box.width = width;
            box.height = height;
            break;
        }
    }
    box.left = draw_int(stream, 0, in.width - box.width);
    box.top = draw_int(stream, 0, in.height - box.height);
    *(resized_crop_parameters *)parameters = box;
}

HOST_AND_DEVICE scaling_map resized_crop_solve(warp_input given)
{
    return stretch_box(WARP_PARAMETERS(resized_crop, given), given.out);
}

typedef struct {
    float translate_x, translate_y; /* In pixels. */
} translate_parameters;

static inline void translate_draw(void *parameters, draw_stream *stream, tensor in)
{
    translate_parameters *drawn = (translate_parameters *)parameters;
    drawn->translate_x = draw_uniform(stream, -0.2F, 0.2F) * (float)in.width;
    drawn->translate_y = draw_uniform(stream, -0.1F, 0.1F) * (float)in.height;
}

HOST_AND_DEVICE scaling_map translate_solve(warp_input given)
{
    translate_parameters by = WARP_PARAMETERS(translate, given);
    scaling_map map = {{1, 1},
                       {-by.translate_x * (float)given.in.width / side_span(given.in.width),
                        -by.translate_y * (float)given.in.height / side_span(given.in.height)}};
    return map;
}

#endif
