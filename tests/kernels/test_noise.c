/* What the drawn parameters and small images of test_operations.c do not reach. */
#include "fixtures.h"
#include "noise/plasma.h"
#include "noise/rain.h"

static void assert_exact(operation_launch *launch, void (*reference)(const operation_call *),
                         tensor in, const void *parameters, int skew_bytes)
{
    uint32_t seed = 1;
    size_t bytes = tensor_bytes(in);
    in.values = buffer_create(bytes, 0);
    for (size_t i = 0; i < tensor_size(in); i++)
        in.values[i] = random_fraction(&seed);
    operation_call call = {in, in, parameters, buffer_create(plasma_scratch_bytes(in), 0)};
    float *expected = call.out.values = buffer_create(bytes, 0);
    reference(&call);

    for (int order = 0; order < ORDER_COUNT; order++) {
        emulation_set_order(order);
        call.out.values = buffer_create(bytes, skew_bytes);
        launch(&call, NULL);
        assert_memory_equal(call.out.values, expected, bytes);
        buffer_free(call.out.values);
    }
    buffer_free(expected);
    buffer_free(call.workspace);
    buffer_free(in.values);
}

/* Tiles with neighbours all round, tiles that hold only the map's edge, and a long strip. */
static void plasma_tiles_join(void **state)
{
    (void)state;
    static const tensor SHAPES[] = {
        {NULL, 1, 1, 257, 513}, {NULL, 1, 1, 200, 388}, {NULL, 1, 1, 4, 1025}};
    const plasma_parameters given = {.seed = 5, .roughness = 0.6F, .intensity = 0.5F};
    for (int i = 0; i < COUNT_OF(SHAPES); i++)
        assert_exact(plasma_brightness_gpu, plasma_brightness_reference, SHAPES[i], &given, 0);
}

static void rain_has_more_drops_than_threads(void **state)
{
    (void)state;
    const rain_parameters given = {.number_of_drops = 5000, .drop_height = 1, .drop_width = -2};
    assert_exact(rain_gpu, rain_reference, (tensor){NULL, 1, 1, 200, 200}, &given, 0);
}

static void full_tiles_go_to_a_misaligned_output(void **state)
{
    (void)state;
    const tensor shape = {NULL, 1, 3, 64, 128};
    const rain_parameters rain = {.drop_height = 1};
    const plasma_parameters shadow = {1, 0.5F, -0.5F, 0.4F};
    assert_exact(rain_gpu, rain_reference, shape, &rain, sizeof(float));
    assert_exact(plasma_shadow_gpu, plasma_shadow_reference, shape, &shadow, sizeof(float));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(plasma_tiles_join),
        cmocka_unit_test(rain_has_more_drops_than_threads),
        cmocka_unit_test(full_tiles_go_to_a_misaligned_output),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
