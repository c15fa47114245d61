/* The C code and the emulated kernel against the definition. The demo's variants take it too. */
#include "filters/gaussian.h"
#include "fixtures.h"

#include <math.h>

/* A u8 pixel must be the nearest level, unless the exact sum is a tie to within float's error. */
static const double TOLERANCES[] = {[PIXEL_U8] = 0.5002, [PIXEL_F32] = 1e-6};

static void check(pixel_type type, batch_spec spec, double sigma, border_mode border)
{
    gaussian_filter filter;
    assert_true(gaussian_filter_init(&filter, type, sigma, border));
    image_batch ins = batch_create_noise(type, spec);

    image_batch outs[ORDER_COUNT + 1];
    for (int order = 0; order < ORDER_COUNT; order++) {
        emulation_set_order(order);
        outs[order] = batch_create(type, spec);
        gaussian_gpu(outs[order], ins, &filter, NULL);
    }
    image_batch from_c = outs[ORDER_COUNT] = batch_create(type, spec);

    for (int i = 0; i < ins.count; i++) {
        image in = image_batch_at(ins, i);
        float *scratch = buffer_create(gaussian_scratch_bytes(in.width), 0);
        gaussian_cpu(image_batch_at(from_c, i), in, &filter, scratch);
        buffer_free(scratch);
        for (int pixel = 0; pixel < in.height * in.width; pixel++) {
            int y = pixel / in.width, x = pixel % in.width;
            double expected = gaussian_definition(in, &filter, y, x);
            for (int out = 0; out < COUNT_OF(outs); out++)
                assert_pixel_near(image_batch_at(outs[out], i), y, x, expected, TOLERANCES[type]);
        }
    }
    for (int out = 0; out < COUNT_OF(outs); out++)
        batch_free(outs[out]);
    batch_free(ins);
}

static void check_every_border(batch_spec spec, double sigma)
{
    for (border_mode border = BORDER_CONSTANT; border <= BORDER_REFLECT101; border++) {
        check(PIXEL_U8, spec, sigma, border);
        check(PIXEL_F32, spec, sigma, border);
    }
}

static void images_smaller_than_the_filter(void **state)
{
    (void)state;
    check_every_border((batch_spec){4, {{1, 1}, {2, 3}, {1, 7}, {6, 1}}, 16, 0}, 1.2);
}

static void tensor_of_odd_size(void **state)
{
    (void)state;
    check_every_border((batch_spec){2, {{13, 37}}, 0, 0}, 1.2);
}

/* From 264 columns on, an aligned image has a tile that is read as whole quads. */
static void wide_tensor(void **state)
{
    (void)state;
    check_every_border((batch_spec){1, {{7, 264}}, 0, 0}, 1.2);
}

static void separate_images_of_several_tiles(void **state)
{
    (void)state;
    check_every_border((batch_spec){4, {{3, 267}, {147, 5}, {4, 259}, {2, 263}}, 16, 0}, 1.2);
}

static void misaligned_images(void **state)
{
    (void)state;
    for (pixel_type type = PIXEL_U8; type <= PIXEL_F32; type++) {
        check(type, (batch_spec){1, {{3, 264}}, 0, 1}, 1.2, BORDER_WRAP);
        check(type, (batch_spec){1, {{3, 266}}, 0, 0}, 1.2, BORDER_WRAP);
    }
}

static void every_radius(void **state)
{
    (void)state;
    batch_spec spec = {2, {{4, 264}, {75, 6}}, 16, 0};
    for (int radius = 0; radius <= GAUSSIAN_MAX_RADIUS; radius++) {
        check(PIXEL_U8, spec, (radius + 0.1) / 3, BORDER_REFLECT);
        check(PIXEL_F32, spec, (radius + 0.1) / 4, BORDER_REFLECT);
    }
}

static void tiles_on_every_side(void **state)
{
    (void)state;
    check(PIXEL_U8, (batch_spec){1, {{77, 268}}, 0, 0}, 1.2, BORDER_REFLECT101);
    check(PIXEL_F32, (batch_spec){1, {{77, 268}}, 0, 0}, 1.2, BORDER_CONSTANT);
}

static void filter_sizes_and_refusals(void **state)
{
    (void)state;
    gaussian_filter filter;
    assert_true(gaussian_filter_init(&filter, PIXEL_U8, 1.2, BORDER_WRAP));
    assert_int_equal(filter.radius, 4);
    assert_true(gaussian_filter_init(&filter, PIXEL_F32, 1.2, BORDER_WRAP));
    assert_int_equal(filter.radius, 5);

    const double refused[] = {0, -1, 2.2, 1e300, NAN};
    for (int i = 0; i < COUNT_OF(refused); i++)
        assert_false(gaussian_filter_init(&filter, PIXEL_F32, refused[i], BORDER_WRAP));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(images_smaller_than_the_filter),
        cmocka_unit_test(tensor_of_odd_size),
        cmocka_unit_test(wide_tensor),
        cmocka_unit_test(separate_images_of_several_tiles),
        cmocka_unit_test(misaligned_images),
        cmocka_unit_test(every_radius),
        cmocka_unit_test(tiles_on_every_side),
        cmocka_unit_test(filter_sizes_and_refusals),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
