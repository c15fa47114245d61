/* The bundled suite: which benchmarks it has. nvcc compiles this file where it exists. */
#include "bench/benchmarks.h"

/* A mean of 10,000 leaves a float three decimals, and ruins a sum of squares. */
static const variance_case LARGE_MEAN = {10000, 2e-6};

/* The batch that fills a GPU is left out on a CPU, where it would only take longer. */
static kp_group *add_images(kp_suite *suite, const char *name, kp_function *function,
                            const char *gpu_shapes)
{
    kp_group *group = kp_add(suite, name, function, function);
    kp_axis(group, "type", ALL_TYPES);
    kp_axis(group, "shape", kp_suite_on_gpu(suite) ? gpu_shapes : "1x1080x1920");
    return kp_axis(group, "var_shape", "-1 0 32");
}

static void add_resize(kp_suite *suite, const char *direction, const char *gpu_shapes)
{
    kp_group *group = add_images(suite, "pillow_resize", resize_bench, gpu_shapes);
    kp_axis(group, "direction", direction);
    kp_axis(group, "filter", ALL_FILTERS);
    kp_launches(group, "*resize_tile<*", 256);
}

static void add_variance(kp_suite *suite, const char *shapes, const char *dim)
{
    kp_group *group = kp_add(suite, "variance", variance_bench, variance_bench);
    kp_axis(group, "shape", shapes);
    kp_axis(group, "dim", dim);
    kp_set_data(group, &LARGE_MEAN);
    kp_launches(group, "*::variance_*", 256);
}

KP_MAIN(suite)
{
    kp_group *gaussian = add_images(suite, "gaussian", gaussian_bench, "1x1080x1920 32x1080x1920");
    kp_axis(gaussian, "sigma", "1.2");
    kp_axis(gaussian, "border", ALL_BORDERS);
    kp_launches(gaussian, "*gaussian_tile<*", 256);

    /* In both batches the larger side has 66 million pixels, like the Gaussian's. */
    add_resize(suite, "expand", "1x1080x1920 8x1080x1920");
    add_resize(suite, "contract", "1x1080x1920 32x1080x1920");

    add_variance(suite, "100x1 10000x1", "0");
    add_variance(suite,
                 "1000x2x10 10000x2x10 50000x2x10 2x2x2 100x100x100 1000x1000x100 5x10000x2 "
                 "5x100000x2",
                 "1");

    /* Five colour images of the larger size have 252 MB, five times an H100's L2 cache. */
    operations_add(suite, kp_suite_on_gpu(suite) ? "128x128 2048x2048" : "128x128");

    /* The driver does the copying, with no kernel of ours. */
    kp_axis(kp_add(suite, "copy", copy_bench, copy_bench), "mebibytes", "256");
}
