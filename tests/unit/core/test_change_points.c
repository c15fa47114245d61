#include "core/stats/change_points.h"
#include "tests/unit/testing.h"

enum { SERIES = 1000, LONGEST = 300 };

/* Noise of 1%, and with `outliers`, one value in 50 up to twice as large. */
static void fill_flat(double *values, size_t count, uint64_t *seed, bool outliers)
{
    for (size_t i = 0; i < count; i++) {
        values[i] = 100 * (1 + 0.01 * next_normal(seed));
        if (outliers && next_uniform(seed) < 0.02)
            values[i] *= 1.1 + next_uniform(seed);
    }
}

static bool marks_near(kp_change_points found, size_t place)
{
    bool near = false;
    for (size_t i = 0; i < found.count; i++)
        near |= found.items[i].index + 1 >= place && found.items[i].index <= place + 1;
    return near;
}

TEST(steps_of_three_percent_are_found_and_flat_series_are_left_alone)
{
    static const size_t counts[] = {40, 100, LONGEST};
    uint64_t seed = 1;
    for (size_t kind = 0; kind < 2 * KP_COUNT(counts); kind++) {
        size_t count = counts[kind / 2], found = 0, marked = 0;
        for (size_t i = 0; i < SERIES; i++) {
            double values[LONGEST];
            fill_flat(values, count, &seed, kind % 2);
            marked += kp_find_change_points(arena, values, count).count > 0;
            size_t place = count / 4 + (size_t)(next_uniform(&seed) * (double)count / 2);
            for (size_t at = place; at < count; at++)
                values[at] *= i % 2 ? 1.03 : 1 / 1.03;
            found += marks_near(kp_find_change_points(arena, values, count), place);
        }
        print_message("%zu runs%s: %zu of %d steps found, %zu flat series marked\n", count,
                      kind % 2 ? " with outliers" : "", found, SERIES, marked);
        assert_true(found >= SERIES * 95 / 100 && marked <= SERIES * 5 / 100);
    }
}

TEST(an_outlier_is_no_change_even_at_either_end)
{
    uint64_t seed = 2;
    for (size_t place = 0; place < 30; place++) {
        double values[30];
        fill_flat(values, 30, &seed, false);
        values[place] = 1e6;
        assert_int_equal(kp_find_change_points(arena, values, 30).count, 0);
    }
}

TEST(exact_counts_and_gaps_give_exact_places_and_levels)
{
    double values[40];
    for (size_t i = 0; i < 40; i++)
        values[i] = i < 10 ? 100 : i < 25 ? 150 : i < 33 ? 120 : 120.6;
    values[3] = NAN;
    values[9] = 0;
    kp_change_points found = kp_find_change_points(arena, values, 40);
    REQUIRE(found.count == 2, "%zu were found", found.count);
    assert_true(found.items[0].index == 10 && found.items[1].index == 25);
    assert_near(found.items[0].before, 100, 1e-9);
    assert_near(found.items[1].before, 150, 1e-9);
    assert_near(found.items[1].after, 120, 1e-9);
    assert_int_equal(kp_find_change_points(arena, values, 0).count, 0);
}

TEST(hopping_between_two_levels_is_no_change)
{
    static const size_t stays[] = {9, 2, 12, 1, 3, 14, 2, 1, 11, 16, 1, 3, 8, 2, 13, 10, 2, 12};
    double values[LONGEST];
    size_t count = 0;
    uint64_t seed = 3;
    for (size_t hop = 0; hop < KP_COUNT(stays); hop++)
        for (size_t i = 0; i < stays[hop]; i++)
            values[count++] = (hop % 2 ? 300 : 100) * (1 + 0.01 * next_normal(&seed));
    assert_int_equal(kp_find_change_points(arena, values, count).count, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(steps_of_three_percent_are_found_and_flat_series_are_left_alone),
        cmocka_unit_test(an_outlier_is_no_change_even_at_either_end),
        cmocka_unit_test(hopping_between_two_levels_is_no_change),
        cmocka_unit_test(exact_counts_and_gaps_give_exact_places_and_levels),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
