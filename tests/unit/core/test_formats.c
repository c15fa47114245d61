#include "core/formats/native.h"
#include "tests/unit/testing.h"

static kp_status parse_rows(kp_results *out, kp_arena *arena, const char *rows, kp_error *err)
{
    const char *text = kp_sprintf(arena, "{\"kernelpace\": 1, \"benchmarks\": [%s]}", rows);
    return kp_results_parse(out, arena, kp_str_of(text), (kp_read_options){0}, err);
}

TEST(a_name_and_a_figure_are_enough)
{
    kp_results results;
    assert_ok(
        parse_rows(&results, arena,
                   "{\"name\": \"a\", \"samples\": [3, 1, 100, 2], \"unit\": \"µs\"},"
                   "{\"name\": \"b\", \"value\": 5, \"unit\": \"MB/s\", \"better\": \"higher\"},"
                   "{\"name\": \"c\", \"status\": \"failed\", \"value\": 1}",
                   err));
    const kp_result *rows = results.benchmarks.items;
    assert_near(rows[0].figures.value, 2500, 0);
    assert_string_equal(rows[0].figures.unit, "ns");
    assert_string_equal(rows[0].id.instrument, "wall_time");
    assert_true(rows[1].figures.value == 5 && rows[1].figures.better == KP_HIGHER_IS_BETTER &&
                kp_equal(rows[1].figures.unit, "MB/s"));
    assert_true(rows[2].status == KP_RESULT_FAILED && isnan(rows[2].figures.value) &&
                rows[2].reason);
}

TEST(repeats_become_samples_and_a_failed_repeat_wins)
{
    kp_results results;
    assert_ok(parse_rows(&results, arena,
                         "{\"name\": \"a\", \"value\": 1}, {\"name\": \"b\", \"value\": 1},"
                         "{\"name\": \"a\", \"samples\": [2, 9]},"
                         "{\"name\": \"a\", \"value\": 7, \"instrument\": \"gpu_time\"},"
                         "{\"name\": \"b\", \"status\": \"failed\", \"reason\": \"crash\"}",
                         err));
    const kp_result *rows = results.benchmarks.items;
    assert_int_equal(results.benchmarks.count, 3);
    assert_true(rows[0].figures.samples.count == 3 && rows[0].figures.value == 2);
    assert_string_equal(rows[1].reason, "crash");
    assert_near(rows[2].figures.value, 7, 0);
}

TEST(what_is_written_reads_back_the_same)
{
    const char *text =
        "{\"kernelpace\":1,\"environment\":{\"gpu.name\":\"X\"},\"benchmarks\":[{\"name\":\"a[n=1]"
        "\","
        "\"suite\":\"s\",\"group\":\"a\",\"params\":{\"n\":\"1\"},\"instrument\":\"gpu_time\","
        "\"device\":\"gpu\",\"status\":\"ok\",\"unit\":\"ns\",\"better\":\"lower\",\"value\":0.1,"
        "\"statistic\":\"mean\",\"samples\":[0.1,7],\"batch\":4,\"resolution\":125,"
        "\"metrics\":{\"bytes\":8},\"output_hash\":\"ab\",\"pairs\":[[0.5,-1],[null,null]]}]}";
    kp_results results;
    assert_ok(kp_results_parse(&results, arena, kp_str_of(text), (kp_read_options){0}, err));
    kp_writer writer = kp_writer_new(arena);
    kp_native_write(&writer, NULL, &results);
    assert_string_equal(kp_buf_text(&writer.text), text);

    /* No beginning of it passes for a whole file. */
    for (size_t size = 0; size < strlen(text); size++)
        assert_int_equal(
            kp_results_parse(&results, arena, (kp_str){text, size}, (kp_read_options){0}, err),
            KP_INVALID);
}

TEST(a_bad_row_is_named)
{
    const struct {
        const char *row, *message;
    } cases[] = {
        {"{\"value\": 1}", "benchmark 1 (\"\"): \"name\" is required"},
        {"{\"name\": \"a\"}", "benchmark 1 (\"a\"): it needs a \"value\" or \"samples\""},
        {"{\"name\": \"a\", \"value\": \"1\"}", "\"value\" must be a finite number"},
        {"{\"name\": \"a\", \"value\": 1e999}", "\"value\" must be a finite number"},
        {"{\"name\": \"a\", \"samples\": [1, null]}", "sample 2 must be a number"},
        {"{\"name\": \"a\", \"value\": 1, \"status\": \"error\"}", "ok, skipped or failed"},
        {"{\"name\": \"a\", \"value\": 1, \"metrics\": {\"m\": \"x\"}}", "metric \"m\""},
        {"{\"name\":\"a\",\"value\":1}, {\"name\":\"a\",\"value\":1,\"unit\":\"B\"}",
         "another unit"},
        {"7", "expected a JSON object"},
    };
    kp_results results;
    for (size_t i = 0; i < KP_COUNT(cases); i++)
        assert_fails(parse_rows(&results, arena, cases[i].row, err), KP_INVALID, cases[i].message);
    assert_fails(
        kp_results_parse(&results, arena, kp_str_of("a,b\n1,2"), (kp_read_options){0}, err),
        KP_INVALID, "The known formats are kernelpace");
    assert_fails(kp_results_parse(&results, arena, kp_str_of("{\"kernelpace\": 2}"),
                                  (kp_read_options){0}, err),
                 KP_INVALID, "must be 1");
}

TEST(an_interval_without_samples_outlives_being_written)
{
    kp_results given, again;
    assert_ok(parse_rows(
        &given, arena, "{\"name\": \"a\", \"value\": 9, \"mean\": 8, \"stddev\": 1, \"count\": 9}",
        err));
    kp_writer writer = kp_writer_new(arena);
    kp_native_write(&writer, NULL, &given);
    assert_ok(kp_results_parse(&again, arena, kp_buf_str(&writer.text), (kp_read_options){0}, err));
    const kp_result *before = given.benchmarks.items, *after = again.benchmarks.items;
    assert_true(after->figures.low == before->figures.low &&
                after->figures.high == before->figures.high && after->figures.mean == 8);
}

TEST(a_time_of_zero_or_less_is_a_failure)
{
    kp_results results;
    assert_ok(
        parse_rows(&results, arena,
                   "{\"name\": \"a\", \"value\": 0}, {\"name\": \"b\", \"samples\": [5, -1, 5]},"
                   "{\"name\": \"c\", \"value\": 5}, {\"name\": \"c\", \"value\": 0},"
                   "{\"name\": \"coarse\", \"samples\": [5, 0, 5]},"
                   "{\"name\": \"leaks\", \"value\": 0, \"unit\": \"B\"}",
                   err));
    for (size_t i = 0; i < 5; i++)
        assert_int_equal(results.benchmarks.items[i].status,
                         i < 3 ? KP_RESULT_FAILED : KP_RESULT_OK);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_name_and_a_figure_are_enough),
        cmocka_unit_test(repeats_become_samples_and_a_failed_repeat_wins),
        cmocka_unit_test(what_is_written_reads_back_the_same),
        cmocka_unit_test(a_bad_row_is_named),
        cmocka_unit_test(an_interval_without_samples_outlives_being_written),
        cmocka_unit_test(a_time_of_zero_or_less_is_a_failure),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
