#include "runner/history/bisect_search.h"
#include "tests/unit/testing.h"

enum { COMMITS = 33 };

typedef struct {
    double speeds[COMMITS]; /* As logarithms. NaN does not build. */
    double noise;
    size_t liar; /* In the search, this commit reads as the other side. */
    uint64_t seed;
} history;

static void change_at(history *past, size_t place, double by)
{
    for (size_t i = place; i < COMMITS; i++)
        past->speeds[i] += by;
}

static kp_status probe(void *context, bisect_step *step, kp_error *err)
{
    (void)err;
    history *past = context;
    double change = past->speeds[step->head] - past->speeds[step->base];
    if (step->purpose == BISECT_SEARCH && step->head == past->liar)
        change = past->speeds[COMMITS - 1] - change;
    change += past->noise * next_normal(&past->seed);
    double reach = 2.58 * past->noise;
    step->reading = (bisect_reading){isnan(change) ? "broken" : NULL,
                                     expm1(change),
                                     expm1(change - reach),
                                     expm1(change + reach),
                                     16,
                                     fabs(change) > fmax(0.02, reach),
                                     true};
    return KP_OK;
}

static bisect_outcome search(kp_arena *arena, history *past, kp_error *err)
{
    bisect_outcome found;
    assert_ok(bisect_search(&found, arena, &(bisect_line){COMMITS, probe, past}, err));
    return found;
}

static void assert_range(bisect_outcome found, size_t good, size_t bad, const char *doubt)
{
    assert_int_equal(found.result, BISECT_RANGE);
    assert_int_equal(found.proof.base, good);
    assert_int_equal(found.proof.head, bad);
    assert_has(found.doubt, doubt);
}

TEST(a_step_either_way_is_found_anywhere_in_seven_measurements)
{
    for (size_t culprit = 1; culprit < COMMITS; culprit++) {
        history past = {.noise = 0.005, .seed = culprit};
        change_at(&past, culprit, culprit % 2 ? 0.1 : -0.1);
        bisect_outcome found = search(arena, &past, err);
        assert_int_equal(found.result, BISECT_FOUND);
        assert_int_equal(found.proof.head, culprit);
        assert_int_equal(found.proof.base, culprit - 1);
        assert_int_equal(found.steps.count, 7);
    }
}

TEST(a_lesser_change_that_is_flagged_does_not_mislead)
{
    history past = {0};
    change_at(&past, 5, -0.04);
    change_at(&past, 25, -0.3);
    bisect_outcome found = search(arena, &past, err);
    assert_int_equal(found.result, BISECT_FOUND);
    assert_int_equal(found.proof.head, 25);
    assert_near(found.proof.reading.change, expm1(-0.3), 1e-9);
}

TEST(doubt_gives_a_range)
{
    history broken = {0}, spread = {0}, partial = {0}, flat = {0};
    change_at(&broken, 16, -0.1);
    broken.speeds[15] = broken.speeds[16] = NAN;
    assert_range(search(arena, &broken, err), 14, 17, "could not be measured");

    change_at(&spread, 7, -0.05);
    change_at(&spread, 22, -0.05);
    assert_range(search(arena, &spread, err), 6, 22, "spread");

    change_at(&partial, 16, -0.02);
    change_at(&partial, 17, -0.06);
    change_at(&partial, 18, -0.02);
    assert_range(search(arena, &partial, err), 15, 18, "only a part");

    assert_int_equal(search(arena, &flat, err).result, BISECT_NO_CHANGE);
}

TEST(noise_broken_commits_and_a_false_reading_never_blame_another_commit)
{
    size_t named = 0;
    for (uint64_t seed = 1; seed <= 2000; seed++) {
        history past = {.noise = 0.02 * (double)(seed % 5) / 4, .seed = seed};
        size_t culprit = 1 + (size_t)(32 * next_uniform(&past.seed));
        past.liar = (size_t)(32 * next_uniform(&past.seed));
        change_at(&past, culprit, -0.1);
        for (size_t i = 1; i + 1 < COMMITS; i++)
            past.speeds[i] = next_uniform(&past.seed) < 0.1 ? NAN : past.speeds[i];
        bisect_outcome found = search(arena, &past, err);
        assert_in_range(culprit, found.proof.base + 1, found.proof.head);
        if (found.result == BISECT_FOUND)
            assert_int_equal(found.proof.base + 1, found.proof.head);
        named += found.result == BISECT_FOUND;
    }
    assert_in_range(named, 1100, 1800);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_step_either_way_is_found_anywhere_in_seven_measurements),
        cmocka_unit_test(a_lesser_change_that_is_flagged_does_not_mislead),
        cmocka_unit_test(doubt_gives_a_range),
        cmocka_unit_test(noise_broken_commits_and_a_false_reading_never_blame_another_commit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
