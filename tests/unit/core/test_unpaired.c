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

TEST(values_that_have_no_logarithm_are_never_a_change_nor_history)
{
    const double odd[] = {0, -0.0, -1, -1e308, NAN, INFINITY, -INFINITY, 0};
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
        cmocka_unit_test(values_that_have_no_logarithm_are_never_a_change_nor_history),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
