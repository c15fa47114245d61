#include "core/stats/trend.h"
#include "tests/unit/testing.h"

#define TIMES(...) \
    ((kp_series){(double[]){__VA_ARGS__}, KP_COUNT(((double[]){__VA_ARGS__})), false})

static void expect_index(const kp_series *series, size_t count, size_t last_complete,
                         const double expected[4])
{
    double index[4];
    kp_speed_index(index, 4, series, count, last_complete);
    for (size_t i = 0; i < 4; i++)
        assert_near(index[i], expected[i], 1e-12);
}

TEST(the_index_is_the_geometric_mean_of_speeds)
{
    kp_series series[] = {TIMES(8, 2, 2, 8), TIMES(5, 5, 20, 5)};
    expect_index(series, 2, 3, (double[]){1, 2, 1, 1});
    series[1].higher_is_better = true;
    expect_index(series, 2, 3, (double[]){1, 2, 4, 1});
}

TEST(benchmarks_that_come_and_go_do_not_move_the_index)
{
    kp_series series[] = {TIMES(1, 1, 1, 1), TIMES(NAN, NAN, 1e9, 1e9), TIMES(1e-3, 1e-3, 0, -1),
                          TIMES(NAN, NAN, NAN, NAN)};
    expect_index(series, 4, 3, (double[]){1, 1, 1, 1});
    series[0] = TIMES(1, 1, 1, 4);
    expect_index(series, 4, 3, (double[]){1, 1, 1, 0.5});
}

TEST(a_partial_run_does_not_speak_for_the_whole_suite)
{
    kp_series series[] = {TIMES(1, 4, 1, 4), TIMES(1, NAN, 1, NAN)};
    expect_index(series, 2, 2, (double[]){1, 0.5, 1, 0.5});
    expect_index(series, 2, 3, (double[]){1, 0.5, 1, 0.25});
}

TEST(noise_is_the_usual_step_and_not_a_lasting_change)
{
    assert_near(kp_series_noise(&TIMES(100, 110, NAN, 100, 110, 100)), 0.1, 1e-12);
    assert_near(kp_series_noise(&TIMES(1, 1, 1, 9, 9, 9)), 0, 1e-12);
    assert_true(isnan(kp_series_noise(&TIMES(1, 2, NAN, 1, 2))));
}

TEST(a_shift_is_placed_and_sized_despite_a_stray_value)
{
    kp_shift shift;
    assert_true(kp_series_shift(&shift, &TIMES(10, 90, 10, 10, 10, NAN, 20, 20, 20, 20)));
    assert_int_equal(shift.at, 6);
    assert_near(shift.before, 10, 1e-9);
    assert_near(shift.after, 20, 1e-9);
    assert_near(shift.change, -0.5, 1e-12);
    assert_true(kp_series_shift(&shift, &TIMES(20, 10)));
    assert_near(shift.change, 1, 1e-12);
    assert_false(kp_series_shift(&shift, &TIMES(10, 10, 10, 90, 10, 10, 10)));
    assert_false(kp_series_shift(&shift, &TIMES(4, 4, 4, 5, 4, 4, 4, 5, 4, 4, 4, 4, 5, 5, 5)));
    assert_false(kp_series_shift(&shift, &TIMES(NAN, 10)));
}

TEST(noise_alone_is_seldom_a_shift_and_a_real_one_is_found)
{
    uint64_t seed = 1;
    int invented = 0, found = 0;
    for (int trial = 0; trial < 1000; trial++) {
        double values[40];
        kp_series series = {values, KP_COUNT(values), false};
        kp_shift shift;
        for (size_t i = 0; i < series.count; i++)
            values[i] = exp(0.03 * next_normal(&seed));
        invented += kp_series_shift(&shift, &series);
        for (size_t i = 33; i < series.count; i++)
            values[i] *= 1.3;
        found += kp_series_shift(&shift, &series) && shift.at == 33;
    }
    assert_in_range(invented, 0, 5);
    assert_in_range(found, 980, 1000);
}

TEST(a_slow_drift_is_found_and_noise_alone_is_seldom_one)
{
    uint64_t seed = 5;
    size_t invented = 0, found = 0;
    for (size_t trial = 0; trial < 1000; trial++) {
        double values[60];
        kp_series series = {values, KP_COUNT(values), false};
        kp_shift shift;
        for (size_t i = 0; i < series.count; i++)
            values[i] = 100 * (1 + 0.01 * next_normal(&seed));
        invented += kp_series_drift(&shift, &series);
        for (size_t i = 0; i < series.count; i++)
            values[i] *= pow(1.35, (double)i / 59);
        found += kp_series_drift(&shift, &series) && fabs(shift.after / shift.before - 1.33) < 0.05;
    }
    assert_in_range(invented, 0, 5);
    assert_in_range(found, 990, 1000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_index_is_the_geometric_mean_of_speeds),
        cmocka_unit_test(benchmarks_that_come_and_go_do_not_move_the_index),
        cmocka_unit_test(a_partial_run_does_not_speak_for_the_whole_suite),
        cmocka_unit_test(noise_is_the_usual_step_and_not_a_lasting_change),
        cmocka_unit_test(a_shift_is_placed_and_sized_despite_a_stray_value),
        cmocka_unit_test(a_slow_drift_is_found_and_noise_alone_is_seldom_one),
        cmocka_unit_test(noise_alone_is_seldom_a_shift_and_a_real_one_is_found),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
