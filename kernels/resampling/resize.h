/*
 * Resizing as Pillow does it: along the rows, then down the columns, with a filter that widens
 * when the image shrinks. A u8 image is resized in fixed point and rounded after each pass.
 * Input and output have the same type and do not overlap.
 */
#ifndef KERNELS_RESIZE_H
#define KERNELS_RESIZE_H

#include <stdbool.h>

#include "common/image.h"

typedef enum {
    RESIZE_LINEAR,
    RESIZE_CUBIC,
    RESIZE_LANCZOS,
    RESIZE_BOX,
    RESIZE_HAMMING
} resize_filter;

enum {
    RESIZE_MAX_TAPS = 13, /* Enough for any expansion, and to halve an image with any filter. */
    RESIZE_FRACTION_BITS = 22,
    RESIZE_HALF_LEVEL = 1 << (RESIZE_FRACTION_BITS - 1) /* Added to a sum, to round it. */
};

/* The run of input pixels, along one axis, that makes one output pixel. */
typedef struct {
    int first;
    int count;
    float weights[RESIZE_MAX_TAPS];
    int32_t fixed_weights[RESIZE_MAX_TAPS]; /* The same in fixed point, for u8. */
} resize_taps;

/* The taps of one pair of image sizes. It owns them until resize_plan_free. */
typedef struct {
    resize_taps *columns; /* One for each output column. */
    resize_taps *rows;    /* One for each output row. */
} resize_plan;

/* Reads only the sizes. False, with nothing to free, if memory or RESIZE_MAX_TAPS runs out. */
C_LINKAGE bool resize_plan_init(resize_plan *plan, image out, image in, resize_filter filter);
C_LINKAGE void resize_plan_free(resize_plan *plan);

/* One output pixel, from the whole rectangle under it, in double precision. */
C_LINKAGE double resize_definition(image in, const resize_plan *plan, int y, int x);

/* Holds the image between the two passes, and a row of sums. */
static inline size_t resize_scratch_bytes(image out, image in)
{
    return (size_t)out.width * (sizeof(float) + (size_t)in.height * pixel_bytes(in.type));
}

/* The C code. It overwrites resize_scratch_bytes(out, in) of `scratch`. */
C_LINKAGE void resize_cpu(image out, image in, const resize_plan *plan, void *scratch);

#endif
