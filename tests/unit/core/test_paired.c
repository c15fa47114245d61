#include "core/stats/paired.h"
#include "core/stats/summary.h"
#include "tests/unit/testing.h"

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
        kp_pairs slower = noisy_pairs(arena, count, 10, 0, NULL);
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

TEST(a_short_budget_finds_only_gross_changes)
{
    assert_int_equal(judge_exact(arena, 0, 10).finding, KP_UNCLEAR);
    assert_int_equal(judge_exact(arena, 1, 10).finding, KP_WORSE);
    assert_int_equal(judge_exact(arena, 1, 2).finding, KP_UNCLEAR);
    assert_int_equal(judge_exact(arena, 3, 2).finding, KP_WORSE);
    assert_int_equal(judge_exact(arena, 3, 0.5).finding, KP_BETTER);
    assert_int_equal(judge_exact(arena, 3, 1).finding, KP_UNCLEAR);
    assert_int_equal(judge_exact(arena, 15, 1.05).finding, KP_UNCLEAR);

    kp_pairs one_disagrees = noisy_pairs(arena, 5, 10, 0, NULL);
    one_disagrees.items[2] = (kp_pair){0, 0};
    assert_int_equal(judge(one_disagrees, 1, 0).finding, KP_UNCLEAR);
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

TEST(values_that_have_no_logarithm_are_never_a_change)
{
    const double odd[] = {0, -1, NAN, INFINITY}, one = 1;
    for (size_t i = 0; i < KP_COUNT(odd); i++) {
        kp_pairs pairs = noisy_pairs(arena, 16, 2, 0, NULL);
        pairs.items[5] = kp_pair_of(&one, 1, &odd[i], 1, false);
        assert_int_equal(judge(pairs, 1, 0).finding, KP_UNCLEAR);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(t_quantiles_match_the_tables),
        cmocka_unit_test(the_estimate_is_a_trimmed_mean_with_yuens_error),
        cmocka_unit_test(no_change_settles_at_8_pairs_and_a_change_at_16),
        cmocka_unit_test(a_change_under_the_threshold_is_untouched_only_at_the_last_look),
        cmocka_unit_test(an_intermittent_slowdown_shows_in_the_means),
        cmocka_unit_test(the_best_samples_alone_flag_nothing),
        cmocka_unit_test(one_tick_is_never_a_change_and_two_are),
        cmocka_unit_test(a_short_budget_finds_only_gross_changes),
        cmocka_unit_test(more_benchmarks_need_more_evidence),
        cmocka_unit_test(noise_raises_no_alarm_and_hides_few_real_changes),
        cmocka_unit_test(rates_are_turned_so_that_positive_is_worse),
        cmocka_unit_test(values_that_have_no_logarithm_are_never_a_change),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
