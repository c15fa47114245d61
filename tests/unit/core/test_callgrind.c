#include "core/formats/callgrind.h"
#include "tests/unit/testing.h"

#define EVENTS "positions: line\nevents: Ir Dr Dw I1mr D1mr D1mw ILmr DLmr DLmw\n"

static kp_result result_of(kp_arena *arena, const char *lines, kp_error *err)
{
    kp_callgrind sum = {0};
    const char *text = kp_sprintf(arena, EVENTS "%stotals: 0\n", lines);
    assert_ok(kp_callgrind_add(&sum, arena, kp_str_of(text), err));
    kp_result result = kp_result_named("any");
    kp_callgrind_fill(&result, arena, &sum, 1);
    return result;
}

static const char *text_of(kp_arena *arena, const kp_costs *costs)
{
    kp_buf text = {.arena = arena};
    for (size_t i = 0; i < costs->count; i++)
        kp_buf_printf(&text, "%zu:%s=%g ", costs->items[i].depth, costs->items[i].name,
                      costs->items[i].amount);
    return kp_buf_text(&text);
}

TEST(a_call_is_counted_once_and_only_names_matter)
{
    kp_result result = result_of(arena,
                                 "fl=(1) /base/a.c\nfn=(1) main'(below main)'0x10\n3 10 7 7 1\n"
                                 "cfn=(2) work'main'(below main)'0x10\ncalls=1 9\n+1 999\n* 1\n"
                                 "fn=(2)\n9 500 0 0 0 2 0 0 1\nfl=(2) /head/b.c\n"
                                 "fn=(3) work'0xab'0xcd'main\n-2 30\n",
                                 err);
    assert_near(result.figures.value, 541 + 10 * 3 + 100 * 1, 0);
    assert_near(kp_metrics_get(&result.metrics, "instructions"), 541, 0);
    assert_near(kp_metrics_get(&result.metrics, "l1_misses"), 3, 0);
    assert_near(kp_metrics_get(&result.metrics, "ll_misses"), 1, 0);
    assert_string_equal(text_of(arena, &result.profile.calls),
                        "0:main=671 1:work=620 1:(no symbol)=30 2:work=30 ");
    assert_string_equal(text_of(arena, &result.profile.functions), "0:work=650 0:main=21 ");
}

TEST(a_large_profile_is_cut_without_inventing_growth)
{
    kp_buf lines = {.arena = arena};
    for (int i = 1; i <= 1000; i++)
        kp_buf_printf(&lines, "fn=f%d'main\n1 %d\n", i, i);
    kp_result base = result_of(arena, lines.data, err);
    assert_int_equal(base.profile.calls.count, KP_MOST_CALLS);
    assert_int_equal(base.profile.functions.count, KP_MOST_FUNCTIONS);
    assert_near(base.profile.calls.items[0].amount, 500500, 0);

    kp_buf_puts(&lines, "fn=f936'main\n1 20\nfn=f1000'main\n1 300\n");
    kp_result head = result_of(arena, lines.data, err);
    kp_costs grown = kp_costs_growth(arena, &base.profile.functions, &head.profile.functions, 0);
    assert_string_equal(text_of(arena, &grown), "0:f1000=300 0:f936=19 ");
}

TEST(a_bad_file_is_refused)
{
    static const char *const cases[][2] = {
        {EVENTS "fn=a\n1 5\n", "ends before its totals"},
        {EVENTS "fn=(4)\n", "line 3: a function's number has no name"},
        {EVENTS "fn=a\n1 5x\n", "line 4: a count is malformed"},
        {EVENTS "1 5\n", "line 3: there are counts before"},
        {"events: Ir\n", "caches were not simulated"},
    };
    for (size_t i = 0; i < KP_COUNT(cases); i++)
        assert_fails(kp_callgrind_add(&(kp_callgrind){0}, arena, kp_str_of(cases[i][0]), err),
                     KP_INVALID, cases[i][1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_call_is_counted_once_and_only_names_matter),
        cmocka_unit_test(a_large_profile_is_cut_without_inventing_growth),
        cmocka_unit_test(a_bad_file_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
