/* The C code and the emulated kernels against the definition. */
#include "fixtures.h"
#include "reductions/variance.h"

#include <math.h>

static void assert_variances(const float *out, const float *in, variance_shape shape)
{
    for (int output = 0; output < variance_outputs(shape); output++) {
        double expected = variance_definition(in, shape, output);
        if (!(fabs(out[output] - expected) <= 1e-6 * expected))
            fail_msg("output %d of %dx%dx%d is %.9g, not %.9g", output, shape.outer, shape.length,
                     shape.inner, out[output], expected);
    }
}

/* Values drift down each column, so that merging two parts wrongly changes the result. */
static void check_around(float mean, variance_shape shape, int skew_bytes)
{
    float *in = buffer_create(variance_inputs(shape) * sizeof *in, skew_bytes);
    uint32_t seed = 1;
    for (size_t i = 0; i < variance_inputs(shape); i++)
        in[i] =
            mean + random_fraction(&seed) + (float)(i / shape.inner % shape.length) / shape.length;

    for (int order = 0; order <= ORDER_COUNT; order++) {
        float *out = buffer_create(variance_outputs(shape) * sizeof *out, 0);
        void *workspace = buffer_create(variance_workspace_bytes(shape), 0);
        if (order < ORDER_COUNT) {
            emulation_set_order(order);
            variance_gpu(out, in, shape, workspace, NULL);
        } else {
            variance_cpu(out, in, shape);
        }
        assert_variances(out, in, shape);
        buffer_free(workspace);
        buffer_free(out);
    }
    buffer_free(in);
}

static void check(int outer, int length, int inner)
{
    check_around(1e4F, (variance_shape){outer, length, inner}, 0);
}

static void short_columns(void **state)
{
    (void)state;
    for (int length = 2; length <= 9; length++)
        check(3, length, 5);
    check(2, 2, 2);
    check(31, 2, 10);
}

/* Up to 32 threads across, a power of two lets a warp merge by shuffles. */
static void narrow_slabs(void **state)
{
    (void)state;
    for (int inner = 1; inner <= 8; inner++)
        check(2, 301, inner);
    check(1, 100, 1);
    check(2, 77, 128);
}

static void slabs_of_several_strips(void **state)
{
    (void)state;
    check(2, 100, 100);
    check(2, 43, 131);
    check(2, 75, 260);
}

static void long_slabs_are_split(void **state)
{
    (void)state;
    const variance_shape shapes[] = {{1, 10241, 1}, {3, 5123, 2}, {2, 433, 100}, {1, 2201, 63}};
    for (int i = 0; i < COUNT_OF(shapes); i++) {
        assert_true(variance_workspace_bytes(shapes[i]) > 0);
        check_around(1e4F, shapes[i], 0);
    }
}

/* There a second launch would take longer than the rest. */
static void small_tensors_take_one_launch(void **state)
{
    (void)state;
    const variance_shape shapes[] = {{1, 100, 1}, {1, 10000, 1}, {1000, 2, 10}, {100, 100, 100}};
    for (int i = 0; i < COUNT_OF(shapes); i++)
        assert_int_equal(variance_workspace_bytes(shapes[i]), 0);
    check(1, 10000, 1);
}

static void misaligned_input(void **state)
{
    (void)state;
    check_around(1e4F, (variance_shape){2, 433, 100}, sizeof(float));
}

/* Around 10^12 every value rounds to the same float, and the variance must be exactly 0. */
static void any_mean(void **state)
{
    (void)state;
    const float means[] = {0, -1e6F, 1e12F};
    for (int i = 0; i < COUNT_OF(means); i++) {
        check_around(means[i], (variance_shape){2, 3, 3}, 0);
        check_around(means[i], (variance_shape){1, 5500, 2}, 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(short_columns),
        cmocka_unit_test(narrow_slabs),
        cmocka_unit_test(slabs_of_several_strips),
        cmocka_unit_test(long_slabs_are_split),
        cmocka_unit_test(misaligned_input),
        cmocka_unit_test(any_mean),
        cmocka_unit_test(small_tensors_take_one_launch),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
