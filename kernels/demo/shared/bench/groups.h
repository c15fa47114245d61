/*
 * The groups that main may add; only those that it adds need their code. Shapes fill a GPU, and on
 * a CPU take about a millisecond.
 */
#ifndef DEMO_GROUPS_H
#define DEMO_GROUPS_H

#include "bench/benchmarks.h"

static inline kp_group *add_image_group(kp_suite *suite, const char *name, kp_function *function,
                                        const char *cpu_shape)
{
    kp_group *group = kp_axis(kp_add(suite, name, function, function), "type", ALL_TYPES);
    kp_axis(group, "shape", kp_suite_on_gpu(suite) ? "8x1080x1920" : cpu_shape);
    return kp_axis(group, "var_shape", "-1");
}

static inline void add_resize(kp_suite *suite)
{
    kp_group *group = add_image_group(suite, "pillow_resize", resize_bench, "1x180x320");
    kp_axis(kp_axis(group, "direction", ALL_DIRECTIONS), "filter", "cubic");
    kp_launches(group, "*resize_tile<*", 256);
}

static inline void add_gaussian(kp_suite *suite)
{
    kp_group *group = add_image_group(suite, "gaussian", gaussian_bench, "1x180x320");
    kp_axis(kp_axis(group, "sigma", "1.2"), "border", "constant reflect101");
    kp_launches(group, "*gaussian_tiles*", 256);
}

static inline void add_variance(kp_suite *suite)
{
    /* Loose enough for a sum of squares. The metric max_error tells how much of it is needed. */
    static const variance_case data = {10, 1e-2};
    /* On a GPU these are 400 MB each, several times any L2 cache. */
    const char *on_gpu = "1000x1000x100 100x1000x1000 200x500x1000 1x400x250000";
    const char *on_cpu = "40x1000x10 4x1000x100 80x500x10 1x400x1000";

    kp_group *group = kp_add(suite, "variance", variance_bench, variance_bench);
    kp_axis(kp_axis(group, "shape", kp_suite_on_gpu(suite) ? on_gpu : on_cpu), "dim", "1");
    kp_set_data(group, &data);
    kp_launches(group, "*variance_columns*", 256);
}

static inline void add_copy(kp_suite *suite)
{
    kp_group *group = kp_add(suite, "copy", copy_bench, copy_bench);
    kp_axis(group, "mebibytes", kp_suite_on_gpu(suite) ? "256" : "4");
}

#endif
