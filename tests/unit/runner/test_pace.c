#include "runner/measure/pace.h"
#include "tests/unit/testing.h"

TEST(two_sizes_of_chunk_show_the_start_up)
{
    pace known = {0};
    assert_near(pace_predict_ms(&known, 100), 0, 0);
    pace_observe(&known, 400, 10000 + 400 * 50);
    assert_near(pace_predict_ms(&known, 200), 15000, 1e-6);
    pace_observe(&known, 100, 10000 + 100 * 50);
    pace_observe(&known, 130, 10000 + 130 * 50); /* Too near the last to give a slope. */
    assert_near(pace_predict_ms(&known, 0), 10000, 1e-6);
    assert_near(pace_predict_ms(&known, 1000), 60000, 1e-6);
}

TEST(a_cold_or_a_lucky_run_gives_no_impossible_line)
{
    pace cold = {0}, lucky = {0};
    pace_observe(&cold, 400, 900000);
    pace_observe(&cold, 100, 8000);
    assert_near(pace_predict_ms(&cold, 50), 4000, 1e-6);
    pace_observe(&lucky, 400, 7000);
    pace_observe(&lucky, 100, 8000);
    assert_near(pace_predict_ms(&lucky, 400), 8000, 1e-6);
}

TEST(a_pair_is_long_beside_its_start_up_and_short_of_the_time_out)
{
    pace known = {0};
    assert_near(pace_longest_pair_ms(&known, 300000), 60000, 0);
    pace_observe(&known, 400, 80000);
    pace_observe(&known, 100, 50000);
    assert_near(pace_longest_pair_ms(&known, 300000), 5 * 40000, 1e-6);
    assert_near(pace_longest_pair_ms(&known, 60000), 2 * (20000 + 40000 / 2.0), 1e-6);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(two_sizes_of_chunk_show_the_start_up),
        cmocka_unit_test(a_cold_or_a_lucky_run_gives_no_impossible_line),
        cmocka_unit_test(a_pair_is_long_beside_its_start_up_and_short_of_the_time_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
