#include "core/config/config.h"
#include "core/report/render.h"
#include "core/report/wording.h"
#include "tests/unit/measurements.h"

static kp_policy policy_of(kp_arena *arena, const char *config)
{
    kp_error failure, *err = &failure;
    kp_policy policy;
    assert_ok(kp_policy_read(&policy, arena, kp_str_of(config), err));
    return policy;
}

static kp_report judge(kp_arena *arena, const kp_measurement *measurement)
{
    kp_report report;
    kp_report_make(&report, arena, measurement);
    return report;
}

TEST(each_way_that_a_benchmark_can_go_has_its_status_and_conclusion)
{
    const struct {
        double base, head;
        kp_row_status status;
        kp_conclusion conclusion;
    } cases[] = {
        {100, 100, KP_ROW_UNTOUCHED, KP_PASS},   {100, 110, KP_ROW_REGRESSION, KP_FAIL},
        {100, 90, KP_ROW_IMPROVEMENT, KP_PASS},  {100, 0, KP_ROW_IMPROVEMENT, KP_PASS},
        {0, 5, KP_ROW_REGRESSION, KP_FAIL},      {0, 0, KP_ROW_UNTOUCHED, KP_PASS},
        {100, FAILS, KP_ROW_FAILED, KP_FAIL},    {100, SKIPS, KP_ROW_SKIPPED, KP_FAIL},
        {100, LACKS, KP_ROW_REMOVED, KP_FAIL},   {LACKS, 100, KP_ROW_NEW, KP_PASS},
        {LACKS, FAILS, KP_ROW_FAILED, KP_FAIL},  {LACKS, SKIPS, KP_ROW_SKIPPED, KP_PASS},
        {FAILS, 100, KP_ROW_NEW, KP_NEUTRAL},    {FAILS, FAILS, KP_ROW_FAILED, KP_NEUTRAL},
        {SKIPS, SKIPS, KP_ROW_SKIPPED, KP_PASS}, {SKIPS, FAILS, KP_ROW_FAILED, KP_FAIL},
    };
    for (size_t i = 0; i < KP_COUNT(cases); i++) {
        kp_measurement measurement = new_measurement();
        add_benchmark(&measurement, arena, "case", cases[i].base, cases[i].head);
        add_benchmark(&measurement, arena, "steady", 100, 100);
        kp_report report = judge(arena, &measurement);
        assert_string_equal(report.rows.items[0].benchmark->id.name, "case");
        assert_int_equal(report.rows.items[0].status, cases[i].status);
        assert_int_equal(report.conclusion, cases[i].conclusion);

        measurement.policy = policy_of(arena, "benchmarks: {case: {ignore: true}}");
        report = judge(arena, &measurement);
        assert_true(report.conclusion == KP_PASS && report.counts[KP_ROW_IGNORED] == 1);
    }
}

TEST(nothing_judged_is_never_a_pass)
{
    kp_measurement measurement = new_measurement();
    assert_int_equal(judge(arena, &measurement).cause, KP_CAUSE_NOTHING_MEASURED);
    add_benchmark(&measurement, arena, "skipped", SKIPS, SKIPS);
    assert_int_equal(judge(arena, &measurement).conclusion, KP_FAIL);
    add_benchmark(&measurement, arena, "new", LACKS, 5);
    assert_string_equal(
        judge(arena, &measurement).summary,
        "Not judged: no benchmark has a verdict; measure one on both sides (1 new, 1 skipped)");

    add_benchmark(&measurement, arena, "steady", 100, 100);
    assert_int_equal(judge(arena, &measurement).conclusion, KP_PASS);
    add_benchmark(&measurement, arena, "unmeasured", 100, 100)->pairs.count = 0;
    kp_report report = judge(arena, &measurement);
    assert_int_equal(report.conclusion, KP_INCOMPLETE);
    assert_true(kp_warnings_have(&report.warnings, "budget_reached"));
}

TEST(every_cause_says_why_and_what_to_do_in_a_status_line)
{
    for (kp_cause cause = KP_CAUSE_NONE + 1; cause < KP_CAUSES; cause++) {
        assert_true(kp_causes[cause].conclusion >= kp_causes[cause - 1].conclusion);
        assert_int_equal(kp_cause_named(kp_causes[cause].code), cause);
        const char *text = kp_cause_text(arena, cause, kp_causes[cause].why_of_many ? 1000 : 0);
        assert_has(text, "; ");
        assert_null(strstr(text, "(null)"));
        assert_in_range(strlen(text), 20, 140);
    }
}

/* Gives the benchmark that many pairs, which lie `spread` above and below `figure` in turn. */
static void script_pairs(kp_result *head, kp_arena *arena, size_t count, double figure,
                         double spread)
{
    head->pairs.count = 0;
    for (size_t i = 0; i < count; i++) {
        double shown = figure + (i % 2 ? spread : -spread);
        *KP_PUSH(arena, &head->pairs) = (kp_pair){shown, shown};
    }
}

TEST(an_unsettled_row_passes_only_if_it_rules_out_a_slowdown)
{
    const struct {
        size_t pairs;
        double figure, spread;
        const char *config;
        kp_cause cause;
    } cases[] = {
        {64, 0.01, 0.10, "", KP_CAUSE_NONE},           {64, 0.01, 0.30, "", KP_CAUSE_TOO_NOISY},
        {64, 0.20, 0.90, "", KP_CAUSE_TOO_NOISY},      {4, 0, 0.03, "", KP_CAUSE_TOO_NOISY},
        {4, 0, 0.03, "threshold: 15%", KP_CAUSE_NONE}, {1, 0, 0, "", KP_CAUSE_TOO_NOISY},
        {5, 0.12, 0.001, "", KP_CAUSE_SUSPECT}};
    for (size_t i = 0; i < KP_COUNT(cases); i++) {
        kp_measurement measurement = new_measurement();
        measurement.policy = policy_of(arena, cases[i].config);
        script_pairs(add_benchmark(&measurement, arena, "a", 100, 100), arena, cases[i].pairs,
                     cases[i].figure, cases[i].spread);
        add_benchmark(&measurement, arena, "steady", 100, 100);
        kp_report report = judge(arena, &measurement);
        assert_int_equal(report.rows.items[0].status, KP_ROW_INCONCLUSIVE);
        assert_int_equal(report.cause, cases[i].cause);
    }
}

TEST(a_change_never_contradicts_the_values_beside_it)
{
    uint64_t seed = 1;
    for (int trial = 0; trial < 200; trial++) {
        kp_measurement measurement = new_measurement();
        kp_result *head =
            add_benchmark(&measurement, arena, "a", 22800, 22800 * exp(0.5 * next_normal(&seed)));
        script_pairs(head, arena, 64, 0.1 * next_normal(&seed), 0.1 * next_uniform(&seed));
        kp_row row = judge(arena, &measurement).rows.items[0];
        double of_values = row.values[KP_BASE] / row.values[KP_HEAD];
        assert_near(log(of_values), log1p(row.change), 0.0051);
        assert_true((of_values - 1) * row.change >= 0);
    }
}

TEST(a_cpu_time_is_never_compared_with_a_gpu_time)
{
    kp_measurement measurement = new_measurement();
    add_benchmark(&measurement, arena, "moved", 100, 10)->device = "gpu";
    measurement.runs[KP_BASE].results.benchmarks.items[0].device = "cpu";
    kp_report report = judge(arena, &measurement);
    assert_int_equal(report.conclusion, KP_FAIL);
    assert_string_equal(report.rows.items[0].reason,
                        "the base ran on the cpu and the head on the gpu");
}

TEST(rows_run_from_failed_through_worst_to_best)
{
    kp_measurement measurement = new_measurement();
    add_benchmark(&measurement, arena, "f", 100, 100);
    add_benchmark(&measurement, arena, "e", 100, 80);
    add_benchmark(&measurement, arena, "c", 100, 125);
    add_benchmark(&measurement, arena, "d", 100, 25);
    add_benchmark(&measurement, arena, "b", 100, 200);
    add_benchmark(&measurement, arena, "a", 100, FAILS);
    kp_report report = judge(arena, &measurement);
    for (size_t i = 0; i < report.rows.count; i++)
        assert_int_equal(report.rows.items[i].benchmark->id.name[0], 'a' + i);
    assert_near(report.impact, -0.5, 1e-12);
    assert_near(report.geomean, pow(2, 0.2) - 1, 1e-12);
    assert_string_equal(
        report.summary,
        "1 benchmark fails; fix that (1 failed, 2 regressions, 2 improvements, 1 untouched)");
}

TEST(stored_pairs_are_judged_by_the_threshold_of_the_day)
{
    kp_measurement measurement = new_measurement();
    add_benchmark(&measurement, arena, "a", 100, 104);
    assert_int_equal(judge(arena, &measurement).conclusion, KP_FAIL);
    measurement.policy = policy_of(arena, "benchmarks: {a: {threshold: 10%}}");
    assert_int_equal(judge(arena, &measurement).counts[KP_ROW_UNTOUCHED], 1);
}

TEST(only_shared_keys_that_describe_the_machine_mismatch)
{
    kp_measurement measurement = new_measurement();
    const char *const keys[] = {"host.name", "state.load", "build.bench", "lib.libz"};
    for (kp_side side = 0; side < KP_SIDES; side++) {
        kp_properties *environment = &measurement.runs[side].results.environment;
        for (size_t i = 0; i < KP_COUNT(keys); i++)
            kp_properties_set(environment, arena, keys[i], kp_side_names[side]);
        kp_properties_set(environment, arena, side ? "lib.new" : "lib.old", "1");
    }
    kp_report report = judge(arena, &measurement);
    assert_int_equal(report.warnings.count, 1);
    assert_has(kp_render_json(arena, &report).data,
               "\"fields\":[{\"key\":\"lib.libz\",\"base\":\"base\",\"head\":\"head\"}]");
}

TEST(a_grown_error_warns_and_a_smaller_one_is_only_shown)
{
    kp_measurement measurement = new_measurement();
    kp_result *head = add_benchmark(&measurement, arena, "a", 100, 100);
    kp_metrics_set(&measurement.runs[KP_BASE].results.benchmarks.items[0].metrics, arena,
                   "max_error", 0.5);
    kp_metrics_set(&head->metrics, arena, "max_error", 0.25);
    kp_report report = judge(arena, &measurement);
    assert_false(kp_warnings_have(&report.warnings, "output_changed"));
    assert_has(kp_render_text(arena, &report).data, "more accurate: max_error 0.5 → 0.25");

    kp_metrics_set(&head->metrics, arena, "max_error", 2);
    report = judge(arena, &measurement);
    assert_true(kp_warnings_have(&report.warnings, "output_changed"));
    assert_has(kp_render_markdown(arena, &report).data, "output changed; less accurate");
}

TEST(figures_read_as_people_expect)
{
    assert_string_equal(kp_change_text(arena, -0.495, "ns"), "1.98× slower");
    assert_string_equal(kp_change_text(arena, 1 / 1.021 - 1, "GB/s"), "1.021× slower");
    assert_string_equal(kp_change_text(arena, -0.0001, "ns"), "1.000×");
    assert_string_equal(kp_change_text(arena, 1.9 / 1854.8 - 1, "ns"), "976× slower");
    assert_string_equal(kp_change_text(arena, 1, "ns"), "2.00× faster");
    assert_string_equal(kp_change_text(arena, -0.75, "B"), "4.00× worse");
    assert_string_equal(kp_value_text(arena, 1234567.8, "GFLOP/s"), "1.23 PFLOP/s");
    assert_string_equal(kp_value_text(arena, 10400, "ns"), "10.4 µs");
    assert_string_equal(kp_value_text(arena, 999600, "ns"), "1.00 ms");
    assert_string_equal(kp_value_text(arena, 4.2e12, "ns"), "4200 s");
    assert_string_equal(kp_value_text(arena, 310.5, "MB/s"), "310 MB/s");
}

TEST(every_form_names_the_benchmark_and_lets_no_escape_through)
{
    kp_measurement measurement = new_measurement();
    add_benchmark(&measurement, arena, "blur\033[2J\033]0;title\a", 100, 200);
    kp_report report = judge(arena, &measurement);
    const char *const names[] = {"json", "markdown", "csv", "text", "ansi"};
    for (size_t i = 0; i < KP_COUNT(names); i++) {
        const kp_renderer *form;
        assert_ok(kp_renderer_find(&form, names[i], err));
        const char *text = form->render(arena, &report).data;
        assert_has(text, "blur");
        assert_null(strstr(text, "\033[2J"));
        assert_null(strstr(text, "\033]"));
        assert_int_equal(strchr(text, '\033') != NULL, kp_equal(names[i], "ansi"));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_way_that_a_benchmark_can_go_has_its_status_and_conclusion),
        cmocka_unit_test(nothing_judged_is_never_a_pass),
        cmocka_unit_test(every_cause_says_why_and_what_to_do_in_a_status_line),
        cmocka_unit_test(an_unsettled_row_passes_only_if_it_rules_out_a_slowdown),
        cmocka_unit_test(a_change_never_contradicts_the_values_beside_it),
        cmocka_unit_test(a_cpu_time_is_never_compared_with_a_gpu_time),
        cmocka_unit_test(rows_run_from_failed_through_worst_to_best),
        cmocka_unit_test(stored_pairs_are_judged_by_the_threshold_of_the_day),
        cmocka_unit_test(only_shared_keys_that_describe_the_machine_mismatch),
        cmocka_unit_test(a_grown_error_warns_and_a_smaller_one_is_only_shown),
        cmocka_unit_test(figures_read_as_people_expect),
        cmocka_unit_test(every_form_names_the_benchmark_and_lets_no_escape_through),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
