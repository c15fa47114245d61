#include "core/stats/paired.h"
#include "core/stats/summary.h"
#include "tests/unit/testing.h"

#include <float.h>

/* Pairs that show the head taking `factor` times as long, in log-normal noise. */
static kp_pairs noisy_pairs(kp_arena *arena, size_t count, double factor, double noise,
                            uint64_t *seed)
{
    kp_pairs pairs = {0};
    for (size_t i = 0; i < count; i++) {
        double figure = log(factor) + (seed ? noise * next_normal(seed) : 0);
        *KP_PUSH(arena, &pairs) = (kp_pair){figure, figure};
    }
    return pairs;
}

static kp_verdict judge(kp_pairs pairs, size_t compared, double tick)
{
    kp_quantiles quantiles = kp_quantiles_for(compared);
    return kp_paired_verdict(&(kp_rule){&quantiles, 0.02, tick}, &pairs);
}

static kp_verdict judge_exact(kp_arena *arena, size_t count, double factor)
{
    return judge(noisy_pairs(arena, count, factor, 0, NULL), 1, 0);
}

TEST(t_quantiles_match_the_tables)
{
    assert_near(kp_t_quantile(0.025, 1), 12.706, 1e-3);
    assert_near(kp_t_quantile(0.05, 2), 2.920, 1e-3);
    assert_near(kp_t_quantile(0.005, 5), 4.032, 1e-3);
    assert_near(kp_t_quantile(0.0005, 9), 4.781, 1e-3);
    assert_near(kp_t_quantile(0.001, 40), 3.307, 1e-3);
}

TEST(far_t_quantiles_match_scipy)
{
    assert_near(kp_t_quantile(0.4, 7), 0.263166861, 1e-8);
    assert_near(kp_t_quantile(1e-7, 1), 3183098.86, 0.1);
    assert_near(kp_t_quantile(1e-7, 3), 222.571591, 1e-5);
    assert_near(kp_t_quantile(1e-8, 200), 5.84815019, 1e-6);
}

TEST(the_estimate_is_a_trimmed_mean_with_yuens_error)
{
    /* The middle six have the mean 3.5, and the winsorised sum of squares is 30. */
    const double thousandths[] = {-900, 1, 2, 3, 4, 5, 6, 500};
    kp_pairs pairs = {0};
    for (size_t i = 0; i < KP_COUNT(thousandths); i++)
        *KP_PUSH(arena, &pairs) = (kp_pair){thousandths[i] / 1000, 0};
    kp_verdict verdict = judge(pairs, 1, 0);
    assert_near(verdict.estimate, 0.0035, 1e-12);
    assert_near(verdict.high - verdict.estimate, 4.032 * sqrt(30.0 / (6 * 5)) / 1000, 1e-6);
}

TEST(no_change_settles_at_8_pairs_and_a_change_at_16)
{
    kp_quantiles quantiles = kp_quantiles_for(70);
    kp_rule rule = {&quantiles, 0.02, 0};
    for (size_t count = 0; count <= 20; count++) {
        kp_pairs same = noisy_pairs(arena, count, 1, 0, NULL);
        kp_pairs slower = noisy_pairs(arena, count, 1.5, 0, NULL);
        assert_int_equal(kp_paired_settled(&rule, &same), count >= 8);
        assert_int_equal(kp_paired_settled(&rule, &slower), count >= 16);
    }
    assert_int_equal(judge_exact(arena, 64, 1).pairs, 8);
    assert_int_equal(judge_exact(arena, 16, 1.03).finding, KP_WORSE);
    assert_int_equal(judge_exact(arena, 16, 0.97).finding, KP_BETTER);
    assert_false(judge_exact(arena, 16, 1.03).cut_short);
}

TEST(a_change_under_the_threshold_is_untouched_only_at_the_last_look)
{
    kp_verdict verdict = judge_exact(arena, 64, 1.015);
    assert_int_equal(verdict.finding, KP_SAME);
    assert_int_equal(verdict.pairs, 64);
    verdict = judge_exact(arena, 20, 1.015);
    assert_true(verdict.finding == KP_SAME && verdict.pairs == 16 && verdict.cut_short);
}

TEST(an_intermittent_slowdown_shows_in_the_means)
{
    kp_pairs pairs = noisy_pairs(arena, 16, 1, 0, NULL);
    for (size_t i = 0; i < pairs.count; i++)
        pairs.items[i].mean = log(1.3);
    kp_verdict verdict = judge(pairs, 1, 0);
    assert_int_equal(verdict.finding, KP_WORSE);
    assert_near(verdict.estimate, log(1.3), 1e-12);
}

TEST(the_best_samples_alone_flag_nothing)
{
    kp_pairs pairs = noisy_pairs(arena, 64, 1.05, 0, NULL);
    for (size_t i = 0; i < pairs.count; i++)
        pairs.items[i].mean = 0;
    assert_int_equal(judge(pairs, 1, 0).finding, KP_UNCLEAR);
}

TEST(one_tick_is_never_a_change_and_two_are)
{
    assert_int_equal(judge(noisy_pairs(arena, 64, 1.05, 0, NULL), 1, 0.05).finding, KP_UNCLEAR);
    assert_int_equal(judge(noisy_pairs(arena, 64, 1 / 1.05, 0, NULL), 1, 0.05).finding, KP_UNCLEAR);
    assert_int_equal(judge(noisy_pairs(arena, 16, 1.10, 0, NULL), 1, 0.05).finding, KP_WORSE);
}

TEST(a_short_budget_suspects_only_gross_changes)
{
    assert_int_equal(judge_exact(arena, 0, 10).finding, KP_UNCLEAR);
    assert_int_equal(judge_exact(arena, 1, 10).finding, KP_SUSPECT);
    assert_int_equal(judge_exact(arena, 1, 2).finding, KP_UNCLEAR);
    assert_int_equal(judge_exact(arena, 6, 2).finding, KP_SUSPECT);
    assert_int_equal(judge_exact(arena, 7, 2).finding, KP_WORSE);
    assert_int_equal(judge_exact(arena, 6, 0.5).finding, KP_UNCLEAR);
    assert_int_equal(judge_exact(arena, 7, 0.5).finding, KP_BETTER);
    assert_int_equal(judge_exact(arena, 3, 1).finding, KP_UNCLEAR);
    assert_int_equal(judge_exact(arena, 15, 1.05).finding, KP_SUSPECT);

    kp_pairs one_disagrees = noisy_pairs(arena, 5, 10, 0, NULL);
    one_disagrees.items[2] = (kp_pair){0, 0};
    assert_int_equal(judge(one_disagrees, 1, 0).finding, KP_SUSPECT);
}

TEST(more_benchmarks_need_more_evidence)
{
    uint64_t seed = 3;
    size_t found_alone = 0, found_among_many = 0;
    for (int i = 0; i < 100; i++) {
        kp_pairs pairs = noisy_pairs(arena, 16, 1.05, 0.025, &seed);
        found_alone += judge(pairs, 1, 0).finding == KP_WORSE;
        found_among_many += judge(pairs, 1000, 0).finding == KP_WORSE;
    }
    assert_true(found_alone > found_among_many + 30);
}

TEST(noise_raises_no_alarm_and_hides_few_real_changes)
{
    enum { BENCHMARKS = 1000 };
    kp_quantiles quantiles = kp_quantiles_for(BENCHMARKS);
    kp_rule rule = {&quantiles, 0.02, 0};
    uint64_t seed = 7;
    size_t found = 0;
    for (int i = 0; i < BENCHMARKS; i++) {
        kp_pairs same = noisy_pairs(arena, 64, 1, 0.002 + 0.2 * next_uniform(&seed), &seed);
        kp_finding finding = kp_paired_verdict(&rule, &same).finding;
        assert_true(finding == KP_SAME || finding == KP_UNCLEAR);
        kp_pairs slower = noisy_pairs(arena, 64, 1.05, 0.02, &seed);
        found += kp_paired_verdict(&rule, &slower).finding == KP_WORSE;
    }
    assert_true(found >= 990);
}

TEST(rates_are_turned_so_that_positive_is_worse)
{
    const double base[] = {100, 200}, head[] = {50, 100};
    assert_near(kp_pair_of(base, 2, head, 2, false).best, log(0.5), 1e-12);
    assert_near(kp_pair_of(base, 2, head, 2, true).best, log(2), 1e-12);
    assert_near(kp_pair_of(base, 2, head, 2, true).mean, log(2), 1e-12);
}

TEST(a_gross_change_settles_early_and_later_among_many_benchmarks)
{
    const struct {
        double factor;
        size_t compared, pairs;
    } cases[] = {{1000, 1, 7}, {10, 70, 10},  {0.1, 70, 10},   {10, 1000, 12},
                 {2, 1, 7},    {1.7, 70, 12}, {1.7, 1000, 15}, {1.55, 1, 16}};
    for (size_t i = 0; i < KP_COUNT(cases); i++) {
        kp_verdict verdict =
            judge(noisy_pairs(arena, 64, cases[i].factor, 0, NULL), cases[i].compared, 0);
        assert_int_equal(verdict.finding, cases[i].factor > 1 ? KP_WORSE : KP_BETTER);
        assert_int_equal(verdict.pairs, cases[i].pairs);
        assert_near(verdict.estimate, log(cases[i].factor), 1e-12);
        assert_false(verdict.cut_short);
    }
    /* One tick of a very coarse clock is no gross change. */
    assert_int_equal(judge(noisy_pairs(arena, 64, 2, 0, NULL), 1, 1).finding, KP_UNCLEAR);
}

TEST(a_few_pairs_need_their_means_and_more_among_many_benchmarks)
{
    kp_pairs pairs = noisy_pairs(arena, 1, 5, 0, NULL);
    assert_int_equal(judge(pairs, 70, 0).finding, KP_SUSPECT);
    assert_int_equal(judge(pairs, 1000, 0).finding, KP_UNCLEAR);

    pairs = noisy_pairs(arena, 10, 1.7, 0, NULL);
    assert_int_equal(judge(pairs, 70, 0).finding, KP_WORSE);
    assert_int_equal(judge(pairs, 1000, 0).finding, KP_SUSPECT);
    pairs.items[0].mean = pairs.items[1].mean = 0;
    assert_int_equal(judge(pairs, 70, 0).finding, KP_WORSE);
    pairs.items[2].mean = 0;
    assert_int_equal(judge(pairs, 70, 0).finding, KP_SUSPECT);
}

TEST(processes_on_two_speeds_are_never_a_regression_whatever_the_budget)
{
    enum { BENCHMARKS = 50, REPORTS = 40 };
    const double factors[] = {2.5, 12};
    kp_quantiles quantiles = kp_quantiles_for(BENCHMARKS);
    uint64_t seed = 5;
    for (size_t i = 0; i < BENCHMARKS * REPORTS; i++) {
        kp_pair figures[KP_MIN_FLAGGING_PAIRS];
        for (size_t count = 1; count <= KP_MIN_FLAGGING_PAIRS; count++) {
            int head_is_slow = next_uniform(&seed) < 0.5;
            int levels = head_is_slow - (next_uniform(&seed) < 0.5);
            double figure = levels * log(factors[i % 2]) + 0.002 * next_normal(&seed);
            figures[count - 1] = (kp_pair){figure, figure};
            kp_pairs pairs = {figures, count, count};
            assert_int_not_equal(kp_paired_verdict(&(kp_rule){&quantiles, 0.02, 0}, &pairs).finding,
                                 KP_WORSE);
        }
    }
}

TEST(three_dissenting_pairs_in_16_put_a_change_off_until_24)
{
    kp_pairs pairs = noisy_pairs(arena, 64, 25.5 / 22.5, 0, NULL);
    pairs.items[0] = pairs.items[1] = (kp_pair){0, 0};
    assert_int_equal(judge(pairs, 1000, 0).pairs, 16);
    pairs.items[2] = (kp_pair){0, 0};
    kp_verdict verdict = judge(pairs, 1000, 0);
    assert_true(verdict.finding == KP_WORSE && verdict.pairs == 24);
}

TEST(a_live_pair_outvotes_one_disturbed_visit)
{
    const double base[] = {10, 10, 20, 20, 10, 10, 40, 40},
                 head[] = {11, 13, 22, 26, 90, 90, 44, 52};
    kp_pair pair = kp_pair_of_visits(base, head, KP_LIVE_VISITS, 2);
    assert_near(pair.best, log(1.1), 1e-12);
    assert_near(pair.mean, log(1.2), 1e-12);
}

TEST(rate_bounds_match_the_tables)
{
    assert_near(kp_rate_upper_bound(0, 300, 0.05), 1 - pow(0.05, 1.0 / 300), 1e-9);
    assert_near(kp_rate_upper_bound(1, 10, 0.025), 0.4450, 1e-4);
    assert_near(kp_rate_upper_bound(5, 10, 0.025), 0.8129, 1e-4);
    assert_near(kp_rate_upper_bound(10, 10, 0.05), 1, 0);
}

/* The properties below each hold for many random benchmarks: quiet and noisy, changed and not. */
enum { CASES = 300, SAMPLES = 4 };

typedef struct {
    size_t count;
    double base[KP_MAX_PAIRS][SAMPLES], head[KP_MAX_PAIRS][SAMPLES];
} timings;

static timings random_timings(uint64_t *seed)
{
    const double factors[] = {1, 1, 1.03, 0.9, 1.5, 0.1, 40};
    timings made = {.count = 1 + (size_t)(KP_MAX_PAIRS * next_uniform(seed))};
    double factor = factors[(size_t)(1e6 * next_uniform(seed)) % KP_COUNT(factors)];
    double noise = 0.2 * pow(next_uniform(seed), 3);
    for (size_t i = 0; i < made.count; i++) {
        double base = exp(noise * next_normal(seed)),
               head = factor * exp(noise * next_normal(seed));
        for (size_t j = 0; j < SAMPLES; j++) {
            made.base[i][j] = base * (1 + noise * next_uniform(seed));
            made.head[i][j] = head * (1 + noise * next_uniform(seed));
        }
    }
    return made;
}

static kp_verdict judge_timings(const timings *of, bool higher_is_better)
{
    kp_pair pairs[KP_MAX_PAIRS];
    for (size_t i = 0; i < of->count; i++)
        pairs[i] = kp_pair_of(of->base[i], SAMPLES, of->head[i], SAMPLES, higher_is_better);
    return judge((kp_pairs){pairs, of->count, of->count}, 70, 0);
}

static void assert_same_verdict(kp_verdict actual, kp_verdict expected)
{
    assert_int_equal(actual.finding, expected.finding);
    assert_int_equal(actual.pairs, expected.pairs);
    assert_near(actual.estimate, expected.estimate, 1e-9);
    if (expected.pairs > 1) {
        assert_near(actual.low, expected.low, 1e-9);
        assert_near(actual.high, expected.high, 1e-9);
    }
}

/* Only a slowdown is looked for in the means, so these have means that equal their best samples. */
TEST(swapping_base_and_head_mirrors_the_verdict)
{
    uint64_t seed = 11;
    size_t seen[KP_UNCLEAR + 1] = {0};
    for (int i = 0; i < CASES; i++) {
        timings given = random_timings(&seed);
        kp_pairs forward = {0}, backward = {0};
        for (size_t j = 0; j < given.count; j++) {
            kp_pair there = kp_pair_of(given.base[j], SAMPLES, given.head[j], SAMPLES, false);
            kp_pair back = kp_pair_of(given.head[j], SAMPLES, given.base[j], SAMPLES, false);
            assert_true(there.best == -back.best && there.mean == -back.mean);
            *KP_PUSH(arena, &forward) = (kp_pair){there.best, there.best};
            *KP_PUSH(arena, &backward) = (kp_pair){back.best, back.best};
        }
        kp_verdict verdict = judge(forward, 70, 0);
        /* There is no such thing as a suspected improvement. */
        if (verdict.finding == KP_SUSPECT || judge(backward, 70, 0).finding == KP_SUSPECT)
            continue;
        kp_finding mirrored = verdict.finding == KP_WORSE    ? KP_BETTER
                              : verdict.finding == KP_BETTER ? KP_WORSE
                                                             : verdict.finding;
        assert_same_verdict(judge(backward, 70, 0),
                            (kp_verdict){mirrored, -verdict.estimate, -verdict.high, -verdict.low,
                                         .pairs = verdict.pairs});
        seen[verdict.finding]++;
    }
    assert_true(seen[KP_WORSE] && seen[KP_BETTER] && seen[KP_SAME] && seen[KP_UNCLEAR]);
}

TEST(units_rates_and_the_order_of_samples_change_nothing)
{
    uint64_t seed = 12;
    for (int i = 0; i < CASES; i++) {
        timings given = random_timings(&seed), scaled = given, rates = given, reordered = given;
        double unit = pow(10, 200 * next_uniform(&seed) - 100);
        for (size_t j = 0; j < given.count; j++) {
            for (size_t k = 0; k < SAMPLES; k++) {
                scaled.base[j][k] *= unit;
                scaled.head[j][k] *= unit;
                rates.base[j][k] = unit / given.base[j][k];
                rates.head[j][k] = unit / given.head[j][k];
                reordered.base[j][k] = given.base[j][SAMPLES - 1 - k];
                reordered.head[j][k] = given.head[j][(k + j) % SAMPLES];
            }
        }
        kp_verdict verdict = judge_timings(&given, false);
        assert_same_verdict(judge_timings(&scaled, false), verdict);
        assert_same_verdict(judge_timings(&rates, true), verdict);
        assert_same_verdict(judge_timings(&reordered, false), verdict);
    }
}

/* The rule stops as soon as it can, so the order between its looks does decide when. */
TEST(the_order_of_pairs_within_a_look_changes_nothing)
{
    const size_t starts[] = {0, 8, 12, 16, 24, 32, 48, 64};
    uint64_t seed = 13;
    for (int i = 0; i < CASES; i++) {
        double factor = 0.9 + 0.2 * next_uniform(&seed), noise = 0.1 * next_uniform(&seed);
        kp_pairs given = noisy_pairs(arena, 64, factor, noise, &seed), reversed = {0};
        for (size_t look = 1; look < KP_COUNT(starts); look++)
            for (size_t j = starts[look]; j > starts[look - 1]; j--)
                *KP_PUSH(arena, &reversed) = given.items[j - 1];
        assert_same_verdict(judge(reversed, 70, 0), judge(given, 70, 0));
    }
}

TEST(a_cost_that_leaves_zero_is_worse_and_one_that_stays_there_is_the_same)
{
    const struct {
        double base, head;
        bool higher_is_better;
        kp_finding finding;
    } cases[] = {{0, 5, false, KP_WORSE}, {5, 0, false, KP_BETTER}, {0, 0, false, KP_SAME},
                 {5, 0, true, KP_WORSE},  {0, 5, true, KP_BETTER},  {0, 0, true, KP_SAME}};
    for (size_t i = 0; i < KP_COUNT(cases); i++) {
        kp_pairs pairs = {0};
        while (pairs.count < KP_MIN_FLAGGING_PAIRS)
            *KP_PUSH(arena, &pairs) =
                kp_pair_of(&cases[i].base, 1, &cases[i].head, 1, cases[i].higher_is_better);
        assert_int_equal(judge(pairs, 70, 0).finding, cases[i].finding);
    }
}

TEST(negative_and_infinite_values_are_never_a_change)
{
    const double odd[] = {-1, -DBL_MAX, NAN, INFINITY, -INFINITY};
    uint64_t seed = 14;
    for (size_t i = 0; i < CASES; i++) {
        timings given = random_timings(&seed);
        size_t pair = (size_t)(next_uniform(&seed) * (double)given.count);
        (i % 2 ? given.base : given.head)[pair][i % SAMPLES] = odd[i % KP_COUNT(odd)];
        assert_int_equal(judge_timings(&given, false).finding, KP_UNCLEAR);
        assert_int_equal(judge_timings(&given, true).finding, KP_UNCLEAR);
    }
}

TEST(huge_and_tiny_values_are_no_change_on_both_sides_or_in_one_pair)
{
    const double extremes[] = {DBL_MAX, 1e300, DBL_MIN, DBL_TRUE_MIN};
    for (size_t count = 2; count <= KP_MAX_PAIRS; count++) {
        for (size_t i = 0; i < 2 * KP_COUNT(extremes); i++) {
            timings both = {.count = count}, once = {.count = count};
            for (size_t j = 0; j < count; j++) {
                for (size_t k = 0; k < SAMPLES; k++) {
                    both.base[j][k] = both.head[j][k] = extremes[i / 2];
                    once.base[j][k] = 1;
                    once.head[j][k] = j == 0 ? extremes[i / 2] : 1;
                }
            }
            kp_finding findings[] = {judge_timings(&both, i % 2).finding,
                                     judge_timings(&once, i % 2).finding};
            for (size_t j = 0; j < KP_COUNT(findings); j++)
                assert_true(findings[j] == KP_SAME || findings[j] == KP_UNCLEAR);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(t_quantiles_match_the_tables),
        cmocka_unit_test(far_t_quantiles_match_scipy),
        cmocka_unit_test(the_estimate_is_a_trimmed_mean_with_yuens_error),
        cmocka_unit_test(no_change_settles_at_8_pairs_and_a_change_at_16),
        cmocka_unit_test(a_change_under_the_threshold_is_untouched_only_at_the_last_look),
        cmocka_unit_test(an_intermittent_slowdown_shows_in_the_means),
        cmocka_unit_test(the_best_samples_alone_flag_nothing),
        cmocka_unit_test(one_tick_is_never_a_change_and_two_are),
        cmocka_unit_test(a_short_budget_suspects_only_gross_changes),
        cmocka_unit_test(more_benchmarks_need_more_evidence),
        cmocka_unit_test(noise_raises_no_alarm_and_hides_few_real_changes),
        cmocka_unit_test(rates_are_turned_so_that_positive_is_worse),
        cmocka_unit_test(a_gross_change_settles_early_and_later_among_many_benchmarks),
        cmocka_unit_test(a_few_pairs_need_their_means_and_more_among_many_benchmarks),
        cmocka_unit_test(processes_on_two_speeds_are_never_a_regression_whatever_the_budget),
        cmocka_unit_test(three_dissenting_pairs_in_16_put_a_change_off_until_24),
        cmocka_unit_test(a_live_pair_outvotes_one_disturbed_visit),
        cmocka_unit_test(rate_bounds_match_the_tables),
        cmocka_unit_test(swapping_base_and_head_mirrors_the_verdict),
        cmocka_unit_test(units_rates_and_the_order_of_samples_change_nothing),
        cmocka_unit_test(the_order_of_pairs_within_a_look_changes_nothing),
        cmocka_unit_test(a_cost_that_leaves_zero_is_worse_and_one_that_stays_there_is_the_same),
        cmocka_unit_test(negative_and_infinite_values_are_never_a_change),
        cmocka_unit_test(huge_and_tiny_values_are_no_change_on_both_sides_or_in_one_pair),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
