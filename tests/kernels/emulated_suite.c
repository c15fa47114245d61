/*
 * The suite's benchmarks on small shapes. Built with USE_KERNELS forced on, this drives the GPU's
 * branch of each benchmark, and its checks, through the emulation. It only ever verifies, because
 * an emulated time means nothing.
 */
#include "bench/benchmarks.h"
#include "emulation.h"

static kp_group *add_small_images(kp_suite *suite, const char *name, kp_function *function)
{
    kp_group *group = kp_axis(kp_add(suite, name, NULL, function), "type", ALL_TYPES);
    return kp_axis(kp_axis(group, "shape", "2x19x35"), "var_shape", "-1 0 32");
}

static void define(kp_suite *suite)
{
    kp_group *group = add_small_images(suite, "gaussian", gaussian_bench);
    kp_axis(kp_axis(group, "sigma", "1.2"), "border", ALL_BORDERS);

    group = add_small_images(suite, "pillow_resize", resize_bench);
    kp_axis(kp_axis(group, "direction", ALL_DIRECTIONS), "filter", ALL_FILTERS);
    kp_axis(kp_add(suite, "copy", NULL, copy_bench), "mebibytes", "1");

    operations_add(suite, "17x20");

    static const variance_case data = {10000, 2e-6};
    group = kp_set_data(kp_add(suite, "variance", NULL, variance_bench), &data);
    kp_axis(kp_axis(group, "shape", "2x2x2 37x5x9 2x4100x2"), "dim", "0 1 2");
}

int main(void)
{
    char *arguments[] = {"emulated_suite", "--verify", NULL};
    for (int order = 0; order < ORDER_COUNT; order++) {
        emulation_set_order(order);
        int status = kp_main(2, arguments, define);
        if (status != 0)
            return status;
    }
    return 0;
}
