/* The C code and the emulated kernel against the definition. */
#include "fixtures.h"
#include "resampling/resize_gpu.h"

#include <stdlib.h>

static const double TOLERANCES[] = {[PIXEL_U8] = 0, [PIXEL_F32] = 5e-7};

static void check_image(image actual, image in, resize_filter filter)
{
    resize_plan plan;
    assert_true(resize_plan_init(&plan, actual, in, filter));
    image_batch from_c =
        batch_create(in.type, (batch_spec){1, {{actual.height, actual.width}}, 16, 0});
    image out = image_batch_at(from_c, 0);
    void *scratch = buffer_create(resize_scratch_bytes(out, in), 0);
    resize_cpu(out, in, &plan, scratch);

    for (int y = 0; y < out.height; y++) {
        for (int x = 0; x < out.width; x++) {
            double expected = resize_definition(in, &plan, y, x);
            assert_pixel_near(out, y, x, expected, TOLERANCES[in.type]);
            assert_pixel_near(actual, y, x, expected, TOLERANCES[in.type]);
        }
    }
    buffer_free(scratch);
    batch_free(from_c);
    resize_plan_free(&plan);
}

/* Returns the layout, so that a test can confirm which kernel it reached. */
static resize_layout check(batch_spec to, batch_spec from, resize_filter filter)
{
    resize_workspace workspace;
    for (pixel_type type = PIXEL_U8; type <= PIXEL_F32; type++) {
        image_batch ins = batch_create_noise(type, from);
        for (int order = 0; order < ORDER_COUNT; order++) {
            image_batch outs = batch_create(type, to);
            assert_true(resize_workspace_init(&workspace, outs, ins, filter));
            emulation_set_order(order);
            resize_gpu(outs, ins, &workspace.layout, workspace.tables, NULL);
            for (int i = 0; i < ins.count; i++)
                check_image(image_batch_at(outs, i), image_batch_at(ins, i), filter);
            free(workspace.tables);
            batch_free(outs);
        }
        batch_free(ins);
    }
    return workspace.layout;
}

static batch_spec halved(batch_spec spec)
{
    for (image_size *size = spec.sizes; size < spec.sizes + MAX_IMAGES; size++)
        *size = (image_size){divide_up(size->height, 2), divide_up(size->width, 2)};
    return spec;
}

/* Contracts from `large` and expands back. Returns a bit for each size of window that it met. */
static unsigned check_every_filter(batch_spec large)
{
    unsigned windows = 0;
    for (resize_filter filter = RESIZE_LINEAR; filter <= RESIZE_HAMMING; filter++) {
        windows |= 1U << check(halved(large), large, filter).window_quads;
        windows |= 1U << check(large, halved(large), filter).window_quads;
    }
    return windows;
}

static void images_smaller_than_the_filter(void **state)
{
    (void)state;
    check_every_filter((batch_spec){4, {{1, 1}, {2, 3}, {1, 9}, {7, 2}}, 16, 0});
}

static void aligned_tensor_reaches_every_kernel(void **state)
{
    (void)state;
    assert_int_equal(check_every_filter((batch_spec){2, {{18, 40}}, 0, 0}), 0x1e);
}

static void misaligned_tensors(void **state)
{
    (void)state;
    assert_int_equal(check_every_filter((batch_spec){1, {{18, 40}}, 0, 1}), 0x1e);
    check_every_filter((batch_spec){2, {{13, 37}}, 0, 0});
}

static void separate_images_of_several_tiles(void **state)
{
    (void)state;
    check_every_filter((batch_spec){3, {{3, 267}, {141, 5}, {11, 22}}, 16, 0});
}

static void separate_images_of_one_size_share_their_tables(void **state)
{
    (void)state;
    batch_spec large = {2, {{9, 22}, {9, 22}}, 16, 0};
    assert_int_equal(check(halved(large), large, RESIZE_CUBIC).entries_per_image, 0);
}

static void tiles_on_every_side(void **state)
{
    (void)state;
    batch_spec large = {1, {{90, 264}}, 0, 0};
    assert_int_equal(check(halved(large), large, RESIZE_LANCZOS).tile_height, 32);
    assert_int_equal(check(large, halved(large), RESIZE_CUBIC).tile_height, 64);
}

static void tall_tiles_of_bytes(void **state)
{
    (void)state;
    check((batch_spec){1, {{270, 24}}, 0, 0}, (batch_spec){1, {{135, 12}}, 0, 0}, RESIZE_LANCZOS);
}

/* Only 13 taps need a fourth quad in u8. */
static void widest_window_of_bytes(void **state)
{
    (void)state;
    check((batch_spec){1, {{19, 21}}, 0, 0}, (batch_spec){1, {{40, 44}}, 0, 0}, RESIZE_LANCZOS);
}

static void other_ratios(void **state)
{
    (void)state;
    check((batch_spec){1, {{31, 10}}, 0, 0}, (batch_spec){1, {{4, 17}}, 0, 0}, RESIZE_LANCZOS);
    check((batch_spec){1, {{9, 12}}, 0, 0}, (batch_spec){1, {{9, 12}}, 0, 0}, RESIZE_CUBIC);
    resize_layout steep =
        check((batch_spec){1, {{19, 3}}, 0, 0}, (batch_spec){1, {{228, 36}}, 0, 0}, RESIZE_BOX);
    assert_true(steep.tile_height < 8);
}

static void too_many_taps_are_refused(void **state)
{
    (void)state;
    image_batch outs = batch_create(PIXEL_U8, (batch_spec){2, {{4, 4}, {4, 10}}, 16, 0});
    image_batch ins = batch_create(PIXEL_U8, (batch_spec){2, {{8, 8}, {8, 40}}, 16, 0});
    resize_workspace workspace;
    assert_false(resize_workspace_init(&workspace, outs, ins, RESIZE_LANCZOS));
    batch_free(outs);
    batch_free(ins);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(images_smaller_than_the_filter),
        cmocka_unit_test(aligned_tensor_reaches_every_kernel),
        cmocka_unit_test(misaligned_tensors),
        cmocka_unit_test(separate_images_of_several_tiles),
        cmocka_unit_test(separate_images_of_one_size_share_their_tables),
        cmocka_unit_test(tiles_on_every_side),
        cmocka_unit_test(tall_tiles_of_bytes),
        cmocka_unit_test(widest_window_of_bytes),
        cmocka_unit_test(other_ratios),
        cmocka_unit_test(too_many_taps_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
