/*
 * What small images of even noise cannot show: regions that several blocks merge, and pictures
 * whose planes and tiles differ, so that ranges are narrow and counts are clipped.
 */
#include "bench/families.h"
#include "fixtures.h"
#include "histograms/histogram.h"

#include <string.h>

static const operation *operation_named(const char *name)
{
    int index = 0;
    while (strcmp(operation_at(index)->name, name) != 0)
        index++;
    return operation_at(index);
}

/* Grainy, lit from a corner, and brighter from each plane to the next. */
static tensor picture_create(tensor shape)
{
    uint32_t seed = 1;
    float *value = shape.values = buffer_create(tensor_bytes(shape), 0);
    for (int plane = 0; plane < shape.count * shape.channels; plane++)
        for (int y = 0; y < shape.height; y++)
            for (int x = 0; x < shape.width; x++)
                *value++ = 0.05F * (float)(plane + 1) + 0.3F * (float)y / (float)shape.height +
                           0.2F * (float)x / (float)shape.width + 0.05F * random_fraction(&seed);
    return shape;
}

static void check(const char *name, tensor shape, const clahe_parameters *parameters)
{
    const operation *row = operation_named(name);
    tensor in = picture_create(shape);
    operation_call expected = {in, in, parameters, NULL};
    operation_call actual = {in, in, parameters, buffer_create(row->workspace_bytes(in), 0)};
    expected.out.values = buffer_create(tensor_bytes(in), 0);
    operation_reference(row, &expected);

    for (int order = 0; order < ORDER_COUNT; order++) {
        emulation_set_order(order);
        actual.out.values = buffer_create(tensor_bytes(in), 0);
        row->launch(&actual, NULL);
        for (size_t i = 0; i < tensor_size(in); i++)
            if (!(fabsf(actual.out.values[i] - expected.out.values[i]) <= row->tolerance))
                fail_msg("%s of %dx%d: value %zu is %.9g, not %.9g", name, in.height, in.width, i,
                         actual.out.values[i], expected.out.values[i]);
        buffer_free(actual.out.values);
    }
    buffer_free(actual.workspace);
    buffer_free(expected.out.values);
    buffer_free(in.values);
}

static const clahe_parameters LIMITS[] = {{2.5F}, {0}, {0.01F}};

static void planes_are_merged_from_slices(void **state)
{
    (void)state;
    static const tensor SHAPES[] = {{NULL, 2, 1, 180, 200}, {NULL, 1, 3, 131, 127}};
    for (int i = 0; i < COUNT_OF(SHAPES); i++) {
        check("auto_contrast", SHAPES[i], LIMITS);
        check("equalize", SHAPES[i], LIMITS);
    }
}

/* Tiles of 130 x 128. Those at the bottom and at the right are padded. */
static void tiles_are_merged_from_slices(void **state)
{
    (void)state;
    check("clahe", (tensor){NULL, 1, 1, 1027, 1020}, LIMITS);
}

static void each_image_has_its_own_clip_limit(void **state)
{
    (void)state;
    check("clahe", (tensor){NULL, COUNT_OF(LIMITS), 2, 45, 96}, LIMITS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(planes_are_merged_from_slices),
        cmocka_unit_test(tiles_are_merged_from_slices),
        cmocka_unit_test(each_image_has_its_own_clip_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
