/* The warps with parameters that no benchmark draws, and the bytes that they declare. */
#include "bench/families.h"
#include "fixtures.h"
#include "warps/elastic.h"
#include "warps/warps.h"

#include <string.h>

static const operation *row_named(const char *name)
{
    const operation *row;
    for (int i = 0; (row = operation_at(i)) && strcmp(row->name, name) != 0; i++)
        continue;
    assert_non_null(row);
    return row;
}

/* Checks the kernels against the reference on one gray image, and gives the brightest output. */
static float check(const char *name, int height, int width, const void *parameters)
{
    const operation *row = row_named(name);
    tensor in = {buffer_create(height * width * sizeof(float), 0), 1, 1, height, width};
    uint32_t seed = 1;
    for (int i = 0; i < height * width; i++)
        in.values[i] = 0.5F + 0.5F * random_fraction(&seed);
    tensor out = operation_output_shape(row, in);
    operation_call expected = {out, in, parameters,
                               buffer_create(operation_scratch_bytes(row, in), 0)};
    operation_call actual = {out, in, parameters,
                             buffer_create(operation_workspace_bytes(row, in), 0)};
    expected.out.values = buffer_create(tensor_bytes(out), 0);
    actual.out.values = buffer_create(tensor_bytes(out), 0);
    operation_reference(row, &expected);
    row->launch(&actual, NULL);

    float brightest = 0;
    for (size_t i = 0; i < tensor_size(out); i++) {
        assert_true(fabsf(actual.out.values[i] - expected.out.values[i]) <=
                    operation_tolerance(row, in));
        brightest = fmaxf(brightest, actual.out.values[i]);
    }
    void *buffers[] = {in.values, expected.out.values, expected.workspace, actual.out.values,
                       actual.workspace};
    for (int i = 0; i < COUNT_OF(buffers); i++)
        buffer_free(buffers[i]);
    return brightest;
}

static void crops_start_anywhere_in_a_quad(void **state)
{
    (void)state;
    for (int left = -5; left <= 13; left++)
        assert_true(check("crop", 6, 16, &(crop_parameters){left, left / 3}) > 0);
}

static void lines_of_one_pixel_are_sampled(void **state)
{
    (void)state;
    translate_parameters by = {0.25F, -0.5F};
    assert_true(check("translate", 1, 9, &by) > 0);
    assert_true(check("translate", 9, 1, &by) > 0);
}

static void strong_fields_stop_at_the_edge(void **state)
{
    (void)state;
    elastic_transform_parameters strong = {7, {1e12F, -1e12F}};
    assert_true(check("elastic_transform", 9, 20, &strong) > 0);
}

static void maps_that_lead_nowhere_give_zeros(void **state)
{
    (void)state;
    assert_true(check("translate", 5, 7, &(translate_parameters){1e30F, 0}) == 0);
    assert_true(check("translate", 5, 7, &(translate_parameters){0, -INFINITY}) == 0);
    assert_true(check("rotation", 5, 7, &(rotation_parameters){NAN}) == 0);
    assert_true(check("affine", 5, 7, &(affine_parameters){.scale = {0, 0}}) == 0);
    assert_true(check("perspective", 5, 7, &(perspective_parameters){0}) == 0);
    assert_true(check("thin_plate_spline", 5, 7, &(thin_plate_spline_parameters){0}) == 0);
}

static void assert_reads(const char *name, const void *parameters, double share, double within)
{
    const operation *row = row_named(name);
    tensor in = {NULL, 1, 3, 2048, 2048};
    size_t bytes = row->read_bytes(operation_output_shape(row, in), in, parameters);
    assert_float_equal((double)bytes / (double)tensor_bytes(in), share, within);
}

static void only_what_is_read_is_declared(void **state)
{
    (void)state;
    assert_reads("horizontal_flip", NULL, 1, 0);
    assert_reads("pad_to", NULL, 1, 0);
    assert_reads("resize", NULL, 1, 0);
    assert_reads("center_crop", NULL, 0.25, 0);
    assert_reads("resized_crop", &(resized_crop_parameters){100, 7, 512, 1024}, 0.125, 0.005);
    assert_reads("translate", &(translate_parameters){512, -1024}, 0.375, 0.005);
    /* A square and its copy at 45 degrees share a regular octagon. */
    assert_reads("rotation", &(rotation_parameters){45}, 2 * sqrt(2) - 2, 0.005);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(crops_start_anywhere_in_a_quad),
        cmocka_unit_test(lines_of_one_pixel_are_sampled),
        cmocka_unit_test(strong_fields_stop_at_the_edge),
        cmocka_unit_test(maps_that_lead_nowhere_give_zeros),
        cmocka_unit_test(only_what_is_read_is_declared),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
