#include "core/formats/format.h"
#include "core/formats/text/scan.h"
#include "tests/unit/testing.h"

#include <string.h>

/* Each has two benchmarks, of 1.25 and 30.5 µs. */
static const char *const files[] = {
    "Benchmark,Device,Device Name,T,Skipped,Samples,GPU Time (sec),Noise\n"
    "a,0,Card,U8,No,100,1.25e-06,0.01\n"
    "a,0,Card,F32,No,100,3.05e-05,0.01\n",

    "------- benchmark: 2 tests -------\n"
    "Name (time in us)    Min   Median\n"
    "----------------------------------\n"
    "test_a[1]   1.0000 (1.0)   1.2500 (1.0)\n"
    "test_b     29.0000 (29.0)  30.5000 (24.4)\n"
    "----------------------------------\n",

    "Benchmark    Time    CPU   Iterations\n"
    "BM_a/1    1.25 us  1.20 us      5000\n"
    "BM_b     30500 ns  30400 ns      200 n=1.5k\n",

    "In [1]: %timeit a()\n"
    "1.25 µs ± 10 ns per loop (mean ± std. dev. of 7 runs, 1,000 loops each)\n"
    "In [2]: %timeit b()\n"
    "30.5 µs ± 1 µs per loop (mean ± std. dev. of 7 runs, 100 loops each)\n",

    "pkg: m\n"
    "BenchmarkA-8   \t 1000\t 1250 ns/op\n"
    "BenchmarkB-8   \t 100\t 30500 ns/op\t 16 B/op\n",

    "running 2 tests\n"
    "test a ... bench:  1,250.00 ns/iter (+/- 10.50)\n"
    "test b ... bench: 30,500.00 ns/iter (+/- 1,000.00)\n",

    "a      time:   [1.2000 µs 1.2500 µs 1.3000 µs]\n"
    "a very long name\n"
    "       time:   [30.000 µs 30.500 µs 31.000 µs]\n",
};

TEST(a_file_cut_anywhere_is_refused_or_gives_only_true_values)
{
    const double values[] = {1250, 30500};
    for (size_t f = 0; f < KP_COUNT(files); f++) {
        for (size_t size = 0, whole = strlen(files[f]); size <= whole; size++) {
            kp_results results;
            kp_status status = kp_results_parse(&results, arena, (kp_str){files[f], size},
                                                (kp_read_options){0}, err);
            size_t count = status == KP_OK ? results.benchmarks.count : 0;
            assert_true(size == whole ? count == 2 : count <= 2);
            for (size_t i = 0; i < count && i < KP_COUNT(values); i++) {
                assert_string_equal(results.benchmarks.items[i].figures.unit, "ns");
                assert_near(results.benchmarks.items[i].figures.value, values[i], 1e-6);
            }
        }
    }
}

TEST(a_cut_inside_the_last_rows_figures_is_refused_with_its_line)
{
    const struct {
        const char *last_figure, *place;
    } cuts[] = {{"3.05e", "line 3: "},   {"30.50", "line 5: "}, {"305", "line 3: "},
                {"30.5 µs", "line 4: "}, {"305", "line 3: "},   {"30,5", "line 3: "},
                {"30.5", "line 3: "}};
    for (size_t f = 0; f < KP_COUNT(files); f++) {
        size_t size = (size_t)(strstr(files[f], cuts[f].last_figure) - files[f]);
        kp_str cut = {files[f], size + strlen(cuts[f].last_figure)};
        kp_results results;
        assert_int_equal(kp_results_parse(&results, arena, cut, (kp_read_options){0}, err),
                         KP_INVALID);
        assert_non_null(kp_after(err->message, cuts[f].place));
        assert_has(err->message, "cut short");
    }
}

TEST(a_comma_groups_only_three_digits)
{
    kp_figure figure;
    assert_true(kp_is_figure(&figure, kp_str_of("13,967,756.30")));
    assert_near(figure.value, 13967756.3, 1e-6);
    assert_near(figure.step, 0.01, 1e-12);
    assert_true(kp_is_figure(&figure, kp_str_of("1.5e+03")) && figure.step == 100);
    const char *const others[] = {"1,5", "0,125", "1,2345", "1234,567", "1e999", "nan", ""};
    for (size_t i = 0; i < KP_COUNT(others); i++)
        assert_false(kp_is_figure(&figure, kp_str_of(others[i])));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_file_cut_anywhere_is_refused_or_gives_only_true_values),
        cmocka_unit_test(a_cut_inside_the_last_rows_figures_is_refused_with_its_line),
        cmocka_unit_test(a_comma_groups_only_three_digits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
