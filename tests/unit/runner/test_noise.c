#include "runner/probe/noise.h"
#include "tests/unit/testing.h"

static void lone_outliers_are_not_spread(void **state)
{
    (void)state;
    double times[] = {100, 900, 100, 100, 100, 1, 100, 100, 100, 100};
    assert_float_equal(noise_spread(times, KP_COUNT(times)), 0, 1e-6);
}

static void two_speeds_are_spread(void **state)
{
    (void)state;
    double times[] = {120, 100, 100, 120, 100, 100, 120, 100, 100, 100};
    assert_float_equal(noise_spread(times, KP_COUNT(times)), 0.2, 1e-6);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(lone_outliers_are_not_spread),
                                       cmocka_unit_test(two_speeds_are_spread)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
