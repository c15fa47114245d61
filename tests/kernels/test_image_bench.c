/* The driver of image benchmarks must notice one wrong pixel anywhere in a batch. */
#include "bench/image_bench.h"
#include "fixtures.h"

enum { IMAGES = 3 };

/* The image whose last pixel is left unwritten, or -1. */
static int faulty_image;

/* Halving keeps every pixel far from 255, which is what an unwritten u8 holds. */
static double definition(void *context, image in, int index, int y, int x)
{
    (void)context, (void)index;
    return image_pixel(in, y, x) / 2;
}

static void on_cpu(void *context, image out, image in, int index)
{
    int count = in.height * in.width - (index == faulty_image);
    for (int pixel = 0; pixel < count; pixel++) {
        int y = pixel / in.width, x = pixel % in.width;
        image_set_pixel(out, y, x, definition(context, in, index, y, x));
    }
}

static void halve_bench(kp_state *state)
{
    static const image_operation halve = {.definition = definition, .on_cpu = on_cpu};
    bench_batch in = image_bench_input(state);
    image_bench_run(state, &halve, NULL, image_bench_output(state, in, 1, 1), in);
}

static void define(kp_suite *suite)
{
    kp_group *group = kp_axis(kp_add(suite, "halve", NULL, halve_bench), "type", ALL_TYPES);
    kp_axis(kp_axis(group, "shape", "3x9x11"), "var_shape", "-1 4");
}

static void one_wrong_pixel_fails_the_benchmark(void **state)
{
    (void)state;
    char *filters[] = {"*u8*=-1]", "*u8*=4]", "*f32*=-1]", "*f32*=4]"};
    for (int i = 0; i < COUNT_OF(filters); i++) {
        char *arguments[] = {"test_image_bench", "--verify", "--filter", filters[i]};
        for (faulty_image = -1; faulty_image < IMAGES; faulty_image++)
            assert_int_equal(kp_main(COUNT_OF(arguments), arguments, define), faulty_image >= 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(one_wrong_pixel_fails_the_benchmark)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
