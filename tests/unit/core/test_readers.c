/* What each reader makes of the project's own files, which are also the fuzzer's seeds. */
#include "core/base/file.h"
#include "core/formats/format.h"
#include "tests/unit/testing.h"

#include <glob.h>
#include <math.h>

#define SEEDS KERNELPACE_SOURCE_DIR "/tests/fuzz/seeds/core_formats/"

static kp_str contents(kp_arena *arena, const char *path)
{
    kp_str bytes;
    kp_error error, *err = &error;
    assert_ok(kp_file_read(&bytes, arena, path, 1 << 20, err));
    return bytes;
}

static kp_results read_bytes(kp_arena *arena, kp_str bytes, kp_read_options options)
{
    kp_results results;
    kp_error error, *err = &error;
    assert_ok(kp_results_parse(&results, arena, bytes, options, err));
    return results;
}

static kp_results read_seed(kp_arena *arena, const char *path, kp_read_options options)
{
    return read_bytes(arena, contents(arena, kp_sprintf(arena, SEEDS "%s", path)), options);
}

/* A line for each row. */
static const char *outline(kp_arena *arena, const kp_results *results)
{
    kp_buf text = {.arena = arena};
    for (size_t i = 0; i < results->benchmarks.count; i++) {
        const kp_result *row = &results->benchmarks.items[i];
        if (row->status == KP_RESULT_OK)
            kp_buf_printf(&text, "%s: %s %g %s of %zu%s\n", row->id.name, row->figures.statistic,
                          row->figures.value, row->figures.unit, row->figures.samples.count,
                          row->figures.better == KP_HIGHER_IS_BETTER ? ", higher" : "");
        else
            kp_buf_printf(&text, "%s: %s, %.17s\n", row->id.name,
                          kp_result_status_names[row->status], row->reason);
    }
    return kp_buf_text(&text);
}

static const char *listed(kp_arena *arena, const kp_properties *properties)
{
    kp_buf text = {.arena = arena};
    for (size_t i = 0; i < properties->count; i++)
        kp_buf_printf(&text, "%s=%s;", properties->items[i].key, properties->items[i].value);
    return kp_buf_text(&text);
}

#define assert_rows(results, expected) assert_string_equal(outline(arena, &(results)), (expected))
#define assert_listed(list, expected) assert_string_equal(listed(arena, &(list)), (expected))

static const char *each_line(kp_arena *arena, kp_str text, const char *before, const char *after)
{
    kp_buf out = {.arena = arena};
    for (const char *line = text.data; *line; line += *line == '\n') {
        int size = (int)strcspn(line, "\n");
        kp_buf_printf(&out, "%s%.*s%s", before, size, line, after);
        line += size;
    }
    return kp_buf_text(&out);
}

static void check_saved_in_other_ways(kp_arena *arena, kp_str bytes, kp_read_options options)
{
    const char *const variants[] = {
        kp_sprintf(arena, "\xef\xbb\xbf%s", bytes.data),
        each_line(arena, bytes, "", "\r\n"),
        each_line(arena, bytes, "", "\r"),
        each_line(arena, bytes, "\033[1;32m", "\033(B\033[m\n"),
        each_line(arena, bytes, "2026-01-31T12:00:00.1234567Z ", "\n"),
        each_line(arena, bytes, "bench\tRun it\t2026-01-31T12:00:00.1234567Z ", "\n"),
        each_line(arena, bytes, "2026-01-31T12:00:00.123456Z 01O ",
                  "\n2026-01-31T12:00:00.123457Z 01O+\n"),
        each_line(arena, bytes, "\033[8mha:////4Bz\033[0m[2026-01-31T12:00:00.123Z] ", "\n"),
        each_line(arena, bytes, "12:00:00  ", "\n"),
        kp_sprintf(arena, "[100%%] Built\n{'seed': 1}\n{\"level\": \"info\"}\n%s\n[INFO] Done\n",
                   bytes.data),
    };
    kp_results plain = read_bytes(arena, bytes, options);
    for (size_t i = 0; i < KP_COUNT(variants); i++) {
        kp_results results = read_bytes(arena, kp_str_of(variants[i]), options);
        assert_rows(results, outline(arena, &plain));
    }
}

/* It is detected as itself, or as the format of which it is a choice, such as "x" for "x-y". */
static void check_contract(kp_arena *arena, const kp_format *format, kp_str bytes)
{
    kp_read_options named = {.format = format->name};
    kp_results results = read_bytes(arena, bytes, named), other;
    assert_true(results.benchmarks.count > 0);
    assert_int_equal(read_bytes(arena, bytes, (kp_read_options){0}).benchmarks.count,
                     results.benchmarks.count);
    check_saved_in_other_ways(arena, bytes, named);
    check_saved_in_other_ways(arena, bytes, (kp_read_options){0});

    kp_error err;
    for (const kp_format *const *rival = kp_formats; *rival; rival++) {
        kp_source source = {.text = bytes};
        size_t end = 0;
        if (!strchr("{[", *bytes.data) ||
            kp_json_parse_within(&source.json, &end, arena, bytes, &err) != KP_OK)
            source.json = NULL;
        REQUIRE((*rival)->read == format->read || (*rival)->detect == format->detect ||
                    !(*rival)->detect(&source),
                "%s takes a file of %s", (*rival)->name, format->name);
        /* No beginning passes for the whole, but in JSON Lines. */
        if (*rival == format && source.json && end + 1 >= bytes.size)
            for (size_t size = 0; size + 1 < bytes.size; size++) {
                kp_arena scratch = {0};
                assert_int_equal(kp_results_parse(&other, &scratch, (kp_str){bytes.data, size},
                                                  (kp_read_options){0}, &err),
                                 KP_INVALID);
                kp_arena_free(&scratch);
            }
    }
}

TEST(every_format_keeps_the_contract)
{
    const char *manual = contents(arena, KERNELPACE_SOURCE_DIR "/docs/formats.md").data;
    for (const kp_format *const *format = kp_formats; *format; format++) {
        const char *name = (*format)->name;
        REQUIRE(strstr(manual, kp_sprintf(arena, "`%s`", name)), "the manual lacks %s", name);
        glob_t seeds;
        REQUIRE(glob(kp_sprintf(arena, SEEDS "%s/*", name), 0, NULL, &seeds) == 0,
                "put a small file of the format into " SEEDS "%s/", name);
        for (size_t i = 0; i < seeds.gl_pathc; i++)
            check_contract(arena, *format, contents(arena, seeds.gl_pathv[i]));
        globfree(&seeds);

        kp_results results;
        kp_read_options named = {.format = name};
        assert_fails(kp_results_parse(&results, arena, kp_str_of(" \r\n"), named, err), KP_INVALID,
                     "the file is empty");
        assert_has(err->message, name);
        assert_true(kp_results_parse(&results, arena, kp_str_of("hello\n"), named, err) != KP_OK ||
                    results.benchmarks.count == 0);
    }
}

static bool load_seconds(kp_str *out, kp_arena *arena, const void *context, const char *path)
{
    (void)arena;
    *out = *(const kp_str *)context;
    return kp_equal(path, "states.json-bin/0.bin");
}

TEST(nvbench_states)
{
    kp_results results = read_seed(arena, "nvbench/states.json", (kp_read_options){0});
    assert_rows(results, "blur [Device=0 N=16 Sigma=1.000001]: mean 2000 ns of 0\n"
                         "blur [Device=0 N=16 Sigma=1.000002]: failed, NVBench kept no t\n"
                         "blur [Device=0 N=2^30 Sigma=1]: skipped, Too large.\n"
                         "throws [Device=0]: failed, Unexpected error:\n"
                         "parse: median 2.5e+08 ns of 0\n");
    const kp_result *rows = results.benchmarks.items;
    assert_listed(rows[2].params, "Device=0;N=1073741824;Sigma=1;");
    assert_listed(rows[4].params, "");
    for (size_t i = 0; i < 5; i++) {
        assert_string_equal(rows[i].id.instrument, i < 4 ? "gpu_time" : "wall_time");
        assert_string_equal(rows[i].device, i < 4 ? "gpu" : "cpu");
    }
    assert_string_equal(rows[0].group, "blur");
    assert_near(rows[0].figures.high, 2000 + 9.925 * 20 / sqrt(3), 0.1);
    assert_near(kp_metrics_get(&rows[0].metrics, "bytes"), 128, 0);
    assert_near(kp_metrics_get(&rows[0].metrics, "my/occupancy"), 0.5, 0);
    assert_listed(results.environment,
                  "gpu.sm_version=900;gpu.sm_count=64;gpu.ecc=on;gpu.name=Card;"
                  "lib.nvbench=0.1.0;build.nvbench_commit=abc;");
}

TEST(nvbench_takes_only_side_files_that_agree_with_the_json)
{
    const struct {
        float seconds[3];
        size_t size;
        const char *row;
    } cases[] = {
        {{1e-6F, 1e-6F, 4e-6F}, 12, "median 1000 ns of 3"},
        {{2e-6F, 2e-6F}, 8, "mean 2000 ns of 0"},
        {{9e-6F, 9e-6F, 9e-6F}, 12, "mean 2000 ns of 0"},
        {{-1e-6F, 1e-6F, 6e-6F}, 12, "mean 2000 ns of 0"},
    };
    for (size_t i = 0; i < KP_COUNT(cases); i++) {
        kp_str bytes = {(const char *)cases[i].seconds, cases[i].size};
        kp_results results =
            read_seed(arena, "nvbench/states.json",
                      (kp_read_options){.side_files = &(kp_side_files){load_seconds, &bytes}});
        assert_has(outline(arena, &results), cases[i].row);
    }
}

TEST(google_benchmark_rows)
{
    kp_results results = read_seed(arena, "google-benchmark/rows.json", (kp_read_options){0});
    assert_rows(results, "Fix/blur/8/n:2/real_time: median 2000 ns of 2\n"
                         "sum: median 10 ns of 0\n"
                         "sum #2: mean 70 ns of 0\n"
                         "oom: failed, no memory\n"
                         "later: skipped, no GPU\n"
                         "nothing: failed, the tool gave no \n");
    const kp_result *rows = results.benchmarks.items;
    assert_string_equal(rows[0].group, "Fix/blur");
    assert_listed(rows[0].params, "arg0=8;n=2;");
    assert_true(rows[0].figures.batch == 50 && rows[0].metrics.count == 1);
    assert_near(kp_metrics_get(&rows[0].metrics, "cpu_time_ns"), 500, 0);
    assert_near(kp_metrics_get(&rows[1].metrics, "items_per_second"), 4e8, 0);
    assert_near(rows[1].figures.high, 10 + 3.355 * sqrt(M_PI_2) / 3, 0.01);
    assert_listed(results.environment,
                  "cpu.cores=8;host.name=box;state.cpu_mhz=3000;state.date=2026-01-31;"
                  "cpu.caches=L1 Data 32 KiB;state.load=0.5;state.commit=abc;gpu.name=Card;");

    results = read_seed(arena, "google-benchmark/untyped.json", (kp_read_options){0});
    assert_rows(results, "a: median 2 ns of 2\nb: mean 5 ns of 0\nb_mean: mean 6 ns of 0\n");
}

TEST(pytest_benchmark_tests)
{
    kp_results results = read_seed(arena, "pytest-benchmark/tests.json", (kp_read_options){0});
    assert_rows(results, "one.py::test_blur[a]: median 5e+08 ns of 3\n"
                         "two.py::test_blur[a]: median 2e+09 ns of 0\n");
    const kp_result *rows = results.benchmarks.items;
    assert_listed(rows[0].params, "shape=[8,8];dtype=torch.float32;compile=false;");
    assert_true(kp_equal(rows[0].group, "test_blur") && kp_equal(rows[1].group, "filters"));
    assert_true(rows[0].figures.batch == 10 && kp_metrics_get(&rows[0].metrics, "flops") == 9);
    assert_true(rows[1].figures.low < 2e9 && rows[1].figures.low > 1.9e9);
    assert_listed(results.environment,
                  "cpu.model=Chip;cpu.architecture=x86_64;cpu.cores=8;lib.python=3.12.1;"
                  "lib.pytest-benchmark=5.1.0;host.name=box;gpu.name=Card;lib.torch=2.11.0;");
}

TEST(hyperfine_commands)
{
    kp_results results = read_seed(arena, "hyperfine/commands.json", (kp_read_options){0});
    assert_rows(results, "pack [by=x level=1]: median 5e+08 ns of 1\n"
                         "pack [by=x level=1] #2: median 1e+09 ns of 2\n"
                         "false: failed, the command exite\n"
                         "crash: failed, a signal ended th\n"
                         "true: failed, the tool gave no \n");
    assert_near(kp_metrics_get(&results.benchmarks.items[0].metrics, "peak_memory_bytes"), 4096, 0);
}

TEST(bencher_measures)
{
    kp_results results = read_seed(arena, "bencher/measures.json", (kp_read_options){0});
    assert_rows(results, "blur: value 88.5 ns of 0\n"
                         "stream: value 1000 ops/s of 0, higher\n"
                         "link: value 2e+09 ns of 0\n"
                         "heap: value 0 Final Bytes of 0\n");
    assert_near(kp_metrics_get(&results.benchmarks.items[0].metrics, "allocations"), 7, 0);
    results =
        read_bytes(arena, kp_str_of("{\"a\": {\"hits\": {\"value\": NaN}}}"), (kp_read_options){0});
    assert_rows(results, "a: failed, the tool gave no \n");
}

TEST(action_units_and_directions)
{
    kp_results results = read_seed(arena, "action-custom/units.json", (kp_read_options){0});
    assert_rows(results, "blur: value 2e+06 ns of 0\n"
                         "copy: value 900.5 GB/s of 0, higher\n"
                         "hits: value 80 Percent of 0\n"
                         "start: failed, the tool gave no \n");
    results = read_seed(arena, "action-custom-bigger/share.json",
                        (kp_read_options){.format = "action-custom-bigger"});
    assert_rows(results, "hits: value 80 Percent of 0, higher\n");
    results = read_seed(arena, "action-custom-smaller/rate.json",
                        (kp_read_options){.format = "action-custom-smaller"});
    assert_rows(results, "errors: value 2 errors/s of 0\n");
}

TEST(asv_tells_a_skip_from_a_failure_and_turns_its_last_parameter_fastest)
{
    kp_results results = read_seed(arena, "asv/version-2.json", (kp_read_options){0});
    assert_rows(results, "img.Blur.time_blur(3, 'u8'): median 1e+06 ns of 0\n"
                         "img.Blur.time_blur(3, <function f>): skipped, asv skipped it\n"
                         "img.Blur.time_blur(5, 'u8'): failed, asv recorded no r\n"
                         "img.Blur.time_blur(5, <function f>): median 4e+06 ns of 3\n"
                         "img.Blur.time_broken(1): failed, asv recorded no r\n"
                         "img.Blur.time_broken(2): failed, asv recorded no r\n"
                         "img.time_gone: failed, asv recorded no r\n"
                         "img.peakmem_blur: result 4096 bytes of 0\n"
                         "time_suite.track_error: result 0 unit of 0\n"
                         "img.TimeSharpen: result 5e+08 ns of 0\n"
                         "renamed: median 2.5e+08 ns of 0\n");
    const kp_result *first = results.benchmarks.items;
    assert_listed(first->params, "arg0=3;arg1='u8';");
    assert_true(fabs(first->figures.low - 9e5) < 1 && fabs(first->figures.high - 12e5) < 1);
    assert_int_equal(first->figures.batch, 8);
    assert_listed(results.environment, "cpu.model=Toy CPU;host.name=box;lib.python=3.12;"
                                       "build.commit=abc123;lib.numpy=2.1;");

    results = read_seed(arena, "asv/version-1.json", (kp_read_options){0});
    assert_rows(results, "a.time_bare: result 2e+06 ns of 0\n"
                         "a.time_skip: skipped, asv skipped it\n"
                         "a.time_fail: failed, asv recorded no r\n"
                         "a.mem_list: result 64 bytes of 0\n"
                         "a.time_object_skip: skipped, asv skipped it\n"
                         "a.time_stats: median 1e+09 ns of 0\n"
                         "a.time_sizes(1): result 1e+09 ns of 0\n"
                         "a.time_sizes(2): skipped, asv skipped it\n");
}

TEST(llama_bench_names_its_rows_alike_in_each_form)
{
    static const char *const files[] = {"rows.json", "rows.jsonl", "rows.csv"};
    for (size_t i = 0; i < KP_COUNT(files); i++) {
        kp_results results =
            read_seed(arena, kp_sprintf(arena, "llama-bench/%s", files[i]), (kp_read_options){0});
        int samples = kp_ends_with(files[i], ".csv") ? 0 : 3;
        assert_rows(
            results,
            kp_sprintf(
                arena,
                "toy 1B Q4_0 n_prompt=512 n_gen=0 n_depth=0 flash_attn=0: mean 4000 ns of %d\n"
                "toy 1B Q4_0 n_prompt=512 n_gen=0 n_depth=0 flash_attn=1: mean 3000 ns of %d\n"
                "toy 1B Q4_0 n_prompt=0 n_gen=128 n_depth=0 flash_attn=1: mean 9000 ns of %d\n",
                samples, samples, samples));
        assert_listed(results.benchmarks.items[0].params,
                      "n_threads=8;flash_attn=0;n_prompt=512;n_gen=0;");
        assert_string_equal(kp_properties_get(&results.environment, "gpu.name"), "Toy GPU");
    }
}

TEST(llama_bench_keeps_two_files_of_one_model_type_apart)
{
    kp_results results =
        read_bytes(arena,
                   kp_str_of("model_filename,model_type,n_batch,n_prompt,n_gen,test_time,avg_ns\n"
                             "a.gguf,toy,8,1,0,x,10\n"
                             "b.gguf,toy,8,1,0,y,20\n"
                             "a.gguf,toy,8,1,0,z,12\n"
                             "c.gguf,big,4,1,0,z,0\n"),
                   (kp_read_options){0});
    assert_rows(results, "toy n_prompt=1 n_gen=0 n_depth=0: median 11 ns of 2\n"
                         "toy n_prompt=1 n_gen=0 n_depth=0 #2: mean 20 ns of 0\n"
                         "big n_prompt=1 n_gen=0 n_depth=0: failed, the tool gave no \n");
}

TEST(pytest_codspeed_leaves_a_checkouts_folders_out_of_its_names)
{
    kp_results results = read_seed(arena, "pytest-codspeed/walltime.json", (kp_read_options){0});
    assert_rows(results, "bench/test_a.py::test_sum[a/b]: median 500 ns of 0\n"
                         "test_b.py::test_sum[a/b]: median 7 ns of 0\n"
                         "test_b.py::test_sum[a/b] #2: median 8 ns of 0\n");
    assert_listed(results.environment, "lib.python=3.12.1;lib.torch=2.9.0;");
}

TEST(catch2_fails_the_benchmarks_of_a_failed_case)
{
    kp_results results = read_seed(arena, "catch2/version-3.xml", (kp_read_options){0});
    assert_rows(results, "blur/small/run <u8>: mean 100 ns of 0\n"
                         "blur/small/run <u8> #2: mean 2e+06 ns of 0\n"
                         "wrong/speed/run: failed, the check sum == \n"
                         "early: failed, its test case thr\n");
    const kp_result *rows = results.benchmarks.items;
    assert_true(rows[0].figures.low < 100 && isnan(rows[1].figures.low));
    assert_string_equal(rows[2].reason, "the check sum == 3 failed: 4 == 3");

    results = read_seed(arena, "catch2/version-2-crash.xml", (kp_read_options){0});
    assert_rows(results, "sum/run: mean 7 ns of 0\ndies/run: failed, its test case cra\n");
}

TEST(no_beginning_of_catch2s_xml_passes_for_the_whole)
{
    kp_str whole = contents(arena, SEEDS "catch2/version-3.xml");
    kp_results results;
    for (size_t size = 0; size + 1 < whole.size; size++)
        assert_int_equal(kp_results_parse(&results, arena, (kp_str){whole.data, size},
                                          (kp_read_options){0}, err),
                         KP_INVALID);
    kp_str unchecked = {whole.data, (size_t)(strstr(whole.data, "<Expression") - whole.data)};
    results = read_bytes(arena, unchecked, (kp_read_options){.writer_died = true});
    assert_int_equal(results.benchmarks.count, 2);
}

TEST(benchmarktools_names_a_result_by_its_groups)
{
    kp_results results = read_seed(arena, "benchmarktools/groups.json", (kp_read_options){0});
    assert_rows(results, "blur/(3, 1.5): median 14 ns of 3\n"
                         "blur/empty: failed, the tool gave no \n"
                         "sum: estimate 2.5 ns of 0\n");
    assert_int_equal(results.benchmarks.items[0].figures.batch, 7);
    assert_true(kp_metrics_get(&results.benchmarks.items[0].metrics, "allocated_bytes") == 64);
    results = read_seed(arena, "benchmarktools/bare.json", (kp_read_options){0});
    assert_rows(results, "(no name): median 6 ns of 2\n");
}

TEST(a_file_of_a_known_tool_that_cannot_be_read_is_refused_with_the_cause)
{
    static const char *const files[][2] = {
        {"[{\"Julia\": \"1\"}, [[\"Parameters\", {\"evals\": 1}]]]", "holds tuning parameters"},
        {"[[\"TrialJudgement\", {\"time\": \"invariant\"}]]", "holds a comparison"},
        {"{\"creator\": {\"name\": \"pytest-codspeed\"}, \"instrument\": {\"type\": "
         "\"simulation\"}}",
         "--codspeed-mode=walltime"},
        {"{\"commit_hash\": \"a\", \"results\": {}, \"version\": 3}", "only versions 1 and 2"},
        {"{\"commit_hash\": \"a\", \"results\": {\"time_a\": {\"params\": [[1, 2]], \"result\": "
         "[1]}}}",
         "1 results for 2 combinations"},
        {"model_type,n_prompt,n_gen,avg_ns\ntoy,1,0,5\ntoy,2", "line 3: the row is cut short"},
        {"<!DOCTYPE a [<!ENTITY b \"c\">]>\n<Catch2TestRun>&b;</Catch2TestRun>",
         "line 1: XML with a DOCTYPE"},
        {"\n<Catch2TestRun>\n&b;</Catch2TestRun>",
         "line 3: this is not valid XML: undefined entity"},
        {"<Catch2TestRun/>\n<Catch2TestRun/>", "line 2: a second result starts here"},
        {"<Catch><BenchmarkResults/></Catch>", "<BenchmarkResults> cannot stand here"},
    };
    kp_results results;
    for (size_t i = 0; i < KP_COUNT(files); i++)
        assert_fails(
            kp_results_parse(&results, arena, kp_str_of(files[i][0]), (kp_read_options){0}, err),
            KP_INVALID, files[i][1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_format_keeps_the_contract),
        cmocka_unit_test(nvbench_states),
        cmocka_unit_test(nvbench_takes_only_side_files_that_agree_with_the_json),
        cmocka_unit_test(google_benchmark_rows),
        cmocka_unit_test(pytest_benchmark_tests),
        cmocka_unit_test(hyperfine_commands),
        cmocka_unit_test(bencher_measures),
        cmocka_unit_test(action_units_and_directions),
        cmocka_unit_test(asv_tells_a_skip_from_a_failure_and_turns_its_last_parameter_fastest),
        cmocka_unit_test(llama_bench_names_its_rows_alike_in_each_form),
        cmocka_unit_test(llama_bench_keeps_two_files_of_one_model_type_apart),
        cmocka_unit_test(pytest_codspeed_leaves_a_checkouts_folders_out_of_its_names),
        cmocka_unit_test(catch2_fails_the_benchmarks_of_a_failed_case),
        cmocka_unit_test(no_beginning_of_catch2s_xml_passes_for_the_whole),
        cmocka_unit_test(benchmarktools_names_a_result_by_its_groups),
        cmocka_unit_test(a_file_of_a_known_tool_that_cannot_be_read_is_refused_with_the_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
