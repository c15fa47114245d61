/*
 * Gaussian blur. Input and output have the same type and size, and do not overlap. Nothing here
 * allocates or keeps state.
 */
#ifndef KERNELS_GAUSSIAN_H
#define KERNELS_GAUSSIAN_H

#include <stdbool.h>

#include "common/image.h"
#include "filters/border.h"

enum { GAUSSIAN_MAX_RADIUS = 8 };

typedef struct {
    border_mode border;
    int radius;
    float weights[GAUSSIAN_MAX_RADIUS + 1]; /* By distance from the centre; 0 beyond the radius. */
} gaussian_filter;

/* Sizes the filter as OpenCV does. False unless sigma is positive and the radius fits. */
C_LINKAGE bool gaussian_filter_init(gaussian_filter *filter, pixel_type type, double sigma,
                                    border_mode border);

/* One output pixel, unrounded: the sum over the whole square, in double precision. */
C_LINKAGE double gaussian_definition(image in, const gaussian_filter *filter, int y, int x);

static inline size_t gaussian_scratch_bytes(int width)
{
    return 2 * sizeof(float) * (size_t)(width + GAUSSIAN_MAX_RADIUS);
}

/* The C code. It overwrites gaussian_scratch_bytes(in.width) of `scratch`. */
C_LINKAGE void gaussian_cpu(image out, image in, const gaussian_filter *filter, float *scratch);

/* Queues the blur of a batch in device memory. A failure is left as CUDA's last error. */
C_LINKAGE void gaussian_gpu(image_batch out, image_batch in, const gaussian_filter *filter,
                            gpu_stream stream);

#endif
