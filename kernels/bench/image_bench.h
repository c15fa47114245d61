/*
 * What every benchmark of an image operation does: make a batch, time it on either device, and
 * check it. The harness owns all the memory. After a failure these functions do nothing.
 */
#ifndef KERNELS_IMAGE_BENCH_H
#define KERNELS_IMAGE_BENCH_H

#include "bench/benchmarks.h"
#include "common/image.h"

/* Two descriptions of the same pixels, which are in the memory of the device under test. */
typedef struct {
    image_batch host;   /* Its places are in host memory. */
    image_batch device; /* Its places are beside the pixels. */
} bench_batch;

/* A random batch, by the axes `type`, `shape` (N x H x W) and `var_shape`. Floats lie in [0, 1]. */
bench_batch image_bench_input(kp_state *state);

/* A batch like `in`, with every side multiplied by the fraction and rounded up. */
bench_batch image_bench_output(kp_state *state, bench_batch in, int numerator, int denominator);

/*
 * The three forms of an operation. `index` is the image's position in its batch. `on_gpu` tests
 * USE_KERNELS before it names a kernel, so that it links in a build that has none.
 */
typedef struct {
    double (*definition)(void *context, image in, int index, int y, int x);
    void (*on_cpu)(void *context, image out, image in, int index);
    void (*on_gpu)(void *context, image_batch out, image_batch in, kp_state *state);
    int u8_tolerance;
    double f32_tolerance;
} image_operation;

/*
 * Declares the bytes and times the operation. If asked to, it then checks every output pixel: the
 * GPU's against the C code, and the C code's against the definition. The output's hash and
 * `max_error` are those of the first image.
 */
void image_bench_run(kp_state *state, const image_operation *operation, void *context,
                     bench_batch out, bench_batch in);

#endif
