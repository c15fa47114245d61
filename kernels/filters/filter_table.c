/* kornia's filters. The ranges are those of kornia's own benchmarks. */
#include "filters/stencil.h"

static void draw_gaussian_blur(void *parameters, draw_stream *stream, tensor in)
{
    (void)in;
    gaussian_blur_parameters *drawn = parameters;
    drawn->sigma = draw_uniform(stream, 1.6F, 1.7F);
}

static void draw_motion_blur(void *parameters, draw_stream *stream, tensor in)
{
    (void)in;
    motion_blur_parameters *drawn = parameters;
    drawn->angle = draw_uniform(stream, -45, 45);
    drawn->direction = draw_uniform(stream, -1, 1);
}

static void draw_sharpness(void *parameters, draw_stream *stream, tensor in)
{
    (void)in;
    sharpness_parameters *drawn = parameters;
    drawn->factor = draw_uniform(stream, 0, 0.5F);
}

#define STENCIL(id)                                                       \
    .name = #id, .reference = id##_reference, .launch = KERNEL(id##_gpu), \
    .kernels = "*stencil::filter_tile<*::" #id ">*", .block_size = STENCIL_THREADS
#define DRAWN(id) .parameter_bytes = sizeof(id##_parameters), .draw = draw_##id

const operation FILTER_OPERATIONS[] = {
    {STENCIL(box_blur), .tolerance = 1e-6},
    {STENCIL(gaussian_blur), DRAWN(gaussian_blur), .tolerance = 2e-6},
    {STENCIL(median_blur), .tolerance = 0},
    {STENCIL(motion_blur), DRAWN(motion_blur), .tolerance = 1e-6},
    {STENCIL(sharpness), DRAWN(sharpness), .tolerance = 1e-6},
    {0},
};
