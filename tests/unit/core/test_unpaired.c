#include "core/stats/summary.h"
#include "core/stats/unpaired.h"
#include "tests/unit/testing.h"

static kp_verdict judge(kp_unpaired_case given)
{
    bool has_band;
    given.threshold = 0.10;
    return kp_unpaired_verdict(&has_band, &given);
}

static kp_bounded alone(double value)
{
    return (kp_bounded){value, NAN, NAN};
}

static kp_bounded median_of(const double *samples, size_t count)
{
    return kp_bound_median(kp_median(samples, count), samples, count);
}

TEST(selecting_agrees_with_sorting)
{
    uint64_t seed = 1;
    for (size_t count = 1; count < 700; count += 1 + count / 8) {
        double *values = KP_NEW(arena, double, count), *sorted = KP_NEW(arena, double, count);
        const double kinds[] = {1, 3, 1e9}; /* Of values: a coarse clock gives few. */
        for (size_t kind = 0; kind < KP_COUNT(kinds); kind++) {
            for (size_t i = 0; i < count; i++)
                values[i] = sorted[i] = floor(kinds[kind] * next_uniform(&seed));
            kp_sort(sorted, count);
            for (size_t upper = 0; upper < count; upper += 1 + count / 16) {
                double found[2];
                kp_two_ranks(found, values, count, upper / 2, upper);
                assert_true(found[0] == sorted[upper / 2] && found[1] == sorted[upper]);
            }
        }
    }
}

TEST(a_medians_interval_covers_it_99_times_in_100)
{
    uint64_t seed = 1;
    const size_t counts[] = {5, 11, 12, 40, 300};
    for (size_t i = 0; i < KP_COUNT(counts); i++) {
        int missed = 0;
        double samples[300];
        for (int trial = 0; trial < 1000; trial++) {
            for (size_t j = 0; j < counts[i]; j++)
                samples[j] = 100 + next_normal(&seed);
            kp_bounded bounded = median_of(samples, counts[i]);
            missed += bounded.low > 100 || bounded.high < 100;
        }
        assert_in_range(missed, 1, 25);
    }
}

TEST(the_band_is_the_stated_quantile_of_the_steps)
{
    /* Ten steps, of 1% to 10% in logarithms, up and down in turn; the ninth smallest counts. */
    double history[11] = {100};
    for (int i = 1; i <= 10; i++)
        history[i] = history[i - 1] * exp((i % 2 ? 0.01 : -0.01) * i);
    kp_verdict verdict = judge((kp_unpaired_case){alone(100), alone(100), .history = history,
                                                  .history_count = 11, .benchmarks_compared = 10});
    assert_near(verdict.high, 4.144 * 0.09 / 1.645, 1e-4);
}

TEST(swapping_the_sides_mirrors_and_units_and_order_change_nothing)
{
    uint64_t seed = 2;
    for (int trial = 0; trial < 500; trial++) {
        size_t count = 2 + (size_t)(30 * next_uniform(&seed));
        double factor = exp(0.3 * next_normal(&seed)), base[32], head[32], scaled[2][32];
        for (size_t i = 0; i < count; i++) {
            base[i] = 100 * exp(0.03 * next_normal(&seed));
            head[i] = 100 * factor * exp(0.03 * next_normal(&seed));
            scaled[0][count - 1 - i] = 1024 * base[i];
            scaled[1][count - 1 - i] = 1024 * head[i];
        }
        kp_bounded a = median_of(base, count), b = median_of(head, count);
        kp_verdict forth = judge((kp_unpaired_case){.base = a, .head = b});
        kp_verdict back = judge((kp_unpaired_case){.base = b, .head = a});
        kp_verdict as_rate =
            judge((kp_unpaired_case){.base = a, .head = b, .higher_is_better = true});
        kp_verdict other = judge((kp_unpaired_case){.base = median_of(scaled[0], count),
                                                    .head = median_of(scaled[1], count)});
        assert_near(back.estimate, -forth.estimate, 1e-12);
        assert_near(as_rate.estimate, -forth.estimate, 1e-12);
        assert_int_equal(as_rate.finding, back.finding);
        assert_true(isnan(forth.low) ? isnan(back.high) : fabs(back.high + forth.low) < 1e-12);
        assert_near(other.estimate, forth.estimate, 1e-12);
        assert_int_equal(other.finding, forth.finding);
    }
}

static kp_finding after(const double *history, size_t count, double head, bool *beyond_history)
{
    kp_unpaired_case given = {alone(history[count - 1]), alone(head), .history = history,
                              .history_count = count, .threshold = 0.10};
    return kp_unpaired_verdict(beyond_history, &given).finding;
}

TEST(a_step_that_stayed_is_no_noise_and_one_that_went_back_is)
{
    const double just_faster[] = {1000, 1003, 998, 1001, 1004, 999, 1002, 1000, 997, 100};
    const double twice_faster[] = {1000, 1003, 998, 300, 301, 299, 302, 100, 101, 100};
    const double jumpy[] = {100, 500, 101, 100, 505, 99, 100, 498, 101, 100};
    bool beyond;
    assert_true(after(just_faster, 10, 1000, &beyond) == KP_WORSE && beyond);
    assert_true(after(twice_faster, 10, 500, &beyond) == KP_WORSE && beyond);
    assert_int_equal(after(jumpy, 10, 500, &beyond), KP_UNCLEAR);
}

TEST(a_short_history_vouches_only_for_a_large_slowdown)
{
    const double flat[] = {100, 101, 100, 99, 100, 101, 100};
    bool beyond;
    assert_true(after(flat, 7, 190, &beyond) == KP_WORSE && beyond);
    assert_true(after(flat, 7, 120, &beyond) == KP_WORSE && !beyond);
    assert_true(after(flat, 2, 190, &beyond) == KP_WORSE && !beyond);
}

TEST(a_threshold_is_a_growth_in_cost)
{
    bool beyond;
    kp_unpaired_case given = {alone(100), alone(200), .threshold = 1};
    assert_int_equal(kp_unpaired_verdict(&beyond, &given).finding, KP_SAME);
    given.head = alone(201);
    assert_int_equal(kp_unpaired_verdict(&beyond, &given).finding, KP_WORSE);
    given.head = alone(49);
    given.higher_is_better = true;
    assert_int_equal(kp_unpaired_verdict(&beyond, &given).finding, KP_WORSE);
}

TEST(a_few_samples_never_give_a_time_a_negative_interval)
{
    uint64_t seed = 3;
    for (int trial = 0; trial < 1000; trial++) {
        double samples[4];
        size_t count = 2 + (size_t)trial % 3;
        for (size_t i = 0; i < count; i++)
            samples[i] = 100 * exp(next_normal(&seed));
        assert_true(median_of(samples, count).low > 0);
        assert_true(kp_bound_by_deviation(100, samples[0], count, false).low >= 0);
    }
}

TEST(negative_and_infinite_values_are_never_a_change_nor_history)
{
    const double odd[] = {-1, -1e308, NAN, INFINITY, -INFINITY, -1, -1, -1};
    for (size_t i = 0; i < KP_COUNT(odd); i++) {
        assert_int_equal(judge((kp_unpaired_case){.base = alone(odd[i]), .head = alone(1)}).finding,
                         KP_UNCLEAR);
        assert_int_equal(judge((kp_unpaired_case){.base = alone(1), .head = alone(odd[i])}).finding,
                         KP_UNCLEAR);
    }
    assert_int_equal(judge((kp_unpaired_case){.base = alone(1e308), .head = alone(1e308)}).finding,
                     KP_SAME);
    bool has_band = true;
    kp_unpaired_verdict(&has_band, &(kp_unpaired_case){alone(1), alone(2), .history = odd,
                                                       .history_count = KP_COUNT(odd)});
    assert_false(has_band);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(selecting_agrees_with_sorting),
        cmocka_unit_test(a_medians_interval_covers_it_99_times_in_100),
        cmocka_unit_test(the_band_is_the_stated_quantile_of_the_steps),
        cmocka_unit_test(swapping_the_sides_mirrors_and_units_and_order_change_nothing),
        cmocka_unit_test(a_step_that_stayed_is_no_noise_and_one_that_went_back_is),
        cmocka_unit_test(a_short_history_vouches_only_for_a_large_slowdown),
        cmocka_unit_test(a_threshold_is_a_growth_in_cost),
        cmocka_unit_test(a_few_samples_never_give_a_time_a_negative_interval),
        cmocka_unit_test(negative_and_infinite_values_are_never_a_change_nor_history),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
