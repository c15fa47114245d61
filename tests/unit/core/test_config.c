#include "core/config/config.h"
#include "tests/unit/testing.h"

#define SUITE "suites: [{name: a, run: b}]\n"

TEST(every_key_is_read)
{
    const char *text = "build: make -j; true\n"
                       "build_timeout: 10m\n"
                       "env: {THREADS: 1, EMPTY: }\n"
                       "overlay: [./bench/, data.txt]\n"
                       "threshold: 3%\n"
                       "unpaired_threshold: 12.5 %\n"
                       "budget: 90s\n"
                       "suites:\n"
                       "  - &first\n"
                       "    name: filters\n"
                       "    run: build/bench\n"
                       "    device: gpu\n"
                       "    instruments: [gpu_time, wall_time, gpu_time]\n"
                       "    inspect: build/libfilters.so\n"
                       "    timeout: 30s\n"
                       "    pin: False\n"
                       "  - {<<: *first, name: again}\n"
                       "  - each: build/bin/bench_*\n"
                       "    tool: command\n"
                       "benchmarks:\n"
                       "  \"variance*\": {threshold: 5%}\n"
                       "  \"filters/*\": {ignore: true}\n";
    kp_config config;
    assert_ok(kp_config_parse(&config, arena, kp_str_of(text), err));
    assert_string_equal(config.build, "make -j; true");
    assert_int_equal(config.build_timeout_ms, 600000);
    assert_string_equal(kp_properties_get(&config.env, "THREADS"), "1");
    assert_string_equal(kp_properties_get(&config.env, "EMPTY"), "");
    assert_string_equal(config.policy.overlay.items[0], "bench");
    assert_near(config.policy.unpaired_threshold, 0.125, 0);
    assert_int_equal(config.policy.budget_ms, 90000);

    const kp_suite *suites = config.suites.items;
    assert_int_equal(config.suites.count, 3);
    assert_string_equal(suites[0].tool, "kernelpace");
    assert_int_equal(suites[0].timers.count, 2);
    assert_string_equal(suites[0].inspect.items[0], "build/libfilters.so");
    assert_string_equal(suites[1].name, "again");
    assert_true(suites[1].device == KP_DEVICE_GPU && suites[1].timeout_ms == 30000 &&
                !suites[1].pin);
    assert_string_equal(suites[2].each, "build/bin/bench_*");
    assert_true(suites[2].device == KP_DEVICE_AUTO && suites[2].timeout_ms == 300000 &&
                suites[2].pin);

    /* The first rule that matches wins whole. */
    kp_benchmark_rule rule =
        kp_policy_rule(&config.policy, (kp_benchmark_id){"filters", "variance[n=1]", KP_WALL_TIME});
    assert_true(rule.threshold == 0.05 && !rule.ignore);
    rule = kp_policy_rule(&config.policy, (kp_benchmark_id){"filters", "blur", KP_WALL_TIME});
    assert_true(rule.threshold == 0.03 && rule.ignore);
    assert_false(
        kp_policy_rule(&config.policy, (kp_benchmark_id){"again", "blur", KP_WALL_TIME}).ignore);
}

TEST(a_file_saved_on_windows_reads_the_same)
{
    kp_config config;
    const char *text = "\xef\xbb\xbf"
                       "build: make\r\nsuites:\r\n  - name: a\r\n    run: b\r\n";
    assert_ok(kp_config_parse(&config, arena, kp_str_of(text), err));
    assert_string_equal(config.build, "make");
    assert_string_equal(config.suites.items[0].run, "b");
    assert_fails(kp_config_parse(&config, arena,
                                 (kp_str){"\xff\xfe"
                                          "a\0",
                                          4},
                                 err),
                 KP_INVALID, "save it as UTF-8");
}

TEST(each_mistake_is_named_with_its_line)
{
    const struct {
        const char *text, *message;
    } cases[] = {
        {SUITE "treshold: 2%",
         "line 2: unknown key \"treshold\"; the nearest known key is \"threshold\""},
        {"suites:\n- name: a\n  run: b\n  timout: 1s",
         "line 4: unknown key \"timout\"; the nearest known key is \"timeout\""},
        {SUITE "benchmarks:\n  a: {ignored: true}", "line 3: unknown key \"ignored\""},
        {SUITE "threshold: 0.02", "line 2: threshold is \"0.02\"; give a percentage"},
        {SUITE "threshold: 2,5%", "line 2: threshold is \"2,5%\""},
        {SUITE "threshold: -2%", "above zero"},
        {SUITE "budget: 15", "line 2: budget is \"15\"; give a duration"},
        {SUITE "build: [make]", "line 2: build must be one value, but is a list"},
        {SUITE "overlay: [../x]", "\"../x\" must be a path inside the repository"},
        {SUITE "overlay: /etc", "must be a path inside the repository"},
        {SUITE "env: {A=B: c}", "cannot name a variable"},
        {SUITE SUITE, "line 2: \"suites\" is given twice"},
        {SUITE "---\nbuild: make", "line 3: a second document"},
        {"suites:\n- {name: a}", "line 2: a suite needs \"name\" and \"run\""},
        {"suites:\n- {name: a, run: b}\n- {name: a, run: c}",
         "line 3: the suite on line 2 is also"},
        {"suites:\n- {name: a, run: b, device: tpu}",
         "device is \"tpu\", but must be auto, gpu or cpu"},
        {"suites:\n- {name: a, run: b, pin: 2}", "must be true or false"},
        {"suites:\n- {name: a, run: b, device: cpu, instruments: gpu_time}", "cannot be measured"},
        {"suites:\n\t- name: a", "line 2: not valid YAML"},
        {"build: a\nenv: {A: \xe9}", "line 2: not valid YAML"},
        {"just words", "line 1: this must be a map"},
        {"env: &loop {A: *loop}", "too deeply nested"},
    };
    for (size_t i = 0; i < KP_COUNT(cases); i++) {
        kp_config config;
        assert_fails(kp_config_parse(&config, arena, kp_str_of(cases[i].text), err), KP_INVALID,
                     cases[i].message);
        assert_has(err->message, "kernelpace.yml: line ");
    }
}

TEST(policies_differ_only_in_what_gates)
{
    kp_config base, head;
    assert_ok(kp_config_parse(&base, arena, kp_str_of(SUITE "budget: 900s"), err));
    assert_ok(kp_config_parse(&head, arena, kp_str_of("build: make\nthreshold: 2%"), err));
    assert_null(kp_policy_differences(arena, &base.policy, &head.policy));
    const char *looser = "threshold: 50%\nbenchmarks: {a: {ignore: yes}}";
    assert_ok(kp_config_parse(&head, arena, kp_str_of(looser), err));
    assert_string_equal(kp_policy_differences(arena, &base.policy, &head.policy),
                        "threshold, benchmarks");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_key_is_read),
        cmocka_unit_test(a_file_saved_on_windows_reads_the_same),
        cmocka_unit_test(each_mistake_is_named_with_its_line),
        cmocka_unit_test(policies_differ_only_in_what_gates),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
