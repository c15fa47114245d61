/* One of the demo's two variances, in C and emulated, within the TOLERANCE that its method allows.
 */
#include "fixtures.h"
#include "reductions/variance.h"

static void matches_the_definition(void **state)
{
    (void)state;
    enum {
        OUTER = 29,
        LENGTH = 101,
        INNER = 9,
        OUTPUTS = OUTER * INNER,
        INPUTS = OUTPUTS * LENGTH
    };
    const variance_shape shape = {OUTER, LENGTH, INNER};
    static float in[INPUTS];
    uint32_t seed = 1;
    for (int i = 0; i < INPUTS; i++)
        in[i] = 9 + 2 * random_fraction(&seed);

    static float from_c[OUTPUTS], emulated[OUTPUTS];
    variance_cpu(from_c, in, shape);
    variance_gpu(emulated, in, shape, NULL, NULL);
    for (int output = 0; output < OUTPUTS; output++) {
        double expected = variance_definition(in, shape, output);
        assert_pixel_near(image_packed(from_c, PIXEL_F32, 1, OUTPUTS), 0, output, expected,
                          TOLERANCE);
        assert_pixel_near(image_packed(emulated, PIXEL_F32, 1, OUTPUTS), 0, output, expected,
                          TOLERANCE);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(matches_the_definition)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
