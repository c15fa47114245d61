/* Axes, names, parameters and the command line. */
#include "program.h"

static int64_t clock_ns;

static int64_t scripted_now_ns(void)
{
    return clock_ns;
}

static void one_millisecond(kp_state *state)
{
    kp_set_bytes(state, 2500000);
    while (kp_next(state))
        clock_ns += 1000000;
}

static void define_usual(kp_suite *suite)
{
    kp_group *blur = kp_add(suite, "blur", NULL, one_millisecond);
    kp_axis(kp_axis(blur, "type", " u8  f32 "), "size", "1 2");
    kp_axis(kp_add(suite, "blur", NULL, one_millisecond), "size",
            kp_suite_on_gpu(suite) ? "9" : "3");
    kp_add(suite, "cuda_only", one_millisecond, NULL);
}

static void names_are_the_product_of_the_axes(void **unused)
{
    (void)unused;
    assert_string_equal(run(define_usual, "--list")->out,
                        "blur[type=u8 size=1]\nblur[type=u8 size=2]\nblur[type=f32 size=1]\n"
                        "blur[type=f32 size=2]\nblur[size=3]\ncuda_only\n");
}

static void filters_add_up_and_take_brackets_literally(void **unused)
{
    (void)unused;
    assert_string_equal(run(define_usual, "--list --filter blur[size=?] --filter=*f32*2]")->out,
                        "blur[type=f32 size=2]\nblur[size=3]\n");
    assert_true(kp__matches("*a*ab**", "aaaab"));
    assert_false(kp__matches("a?", "a"));
    assert_false(kp__matches("[ab]", "a"));
}

static const char *group_name, *axis_name, *axis_values;

static void define_from_variables(kp_suite *suite)
{
    kp_axis(kp_axis(kp_add(suite, group_name, NULL, one_millisecond), "a", "1"), axis_name,
            axis_values);
}

static void bad_definitions_stop_the_program(void **unused)
{
    (void)unused;
    char long_name[1100] = "";
    memset(long_name, 'x', sizeof long_name - 1);
    const char *cases[][4] = {{"g", "b", "1 2 1", "two benchmarks are named g[a=1 b=1]"},
                              {"g", "a", "2", "axis a of g is given twice"},
                              {"g", "b", " ", "axis b of g has no values"},
                              {"g", "b=", "1", "cannot be part of"},
                              {"g", "b", "1\n", "cannot be part of"},
                              {"g[", "b", "1", "cannot be part of"},
                              {"", "b", "1", "cannot be part of"},
                              {long_name, "b", "1", "longer than 1024"},
                              {"g", "b", long_name, "longer than 1024"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        group_name = cases[i][0];
        axis_name = cases[i][1];
        axis_values = cases[i][2];
        const program_result *result = run(define_from_variables, "--list");
        assert_int_equal(result->status, 3);
        assert_string_equal(result->out, "");
        assert_contains(result->err, cases[i][3]);
    }
}

static void read_parameter(kp_state *state)
{
    const char *reader = kp_data(state);
    int sizes[3];
    if (!strcmp(reader, "int"))
        kp_metric(state, "got", (double)kp_int(state, "v"));
    else if (!strcmp(reader, "real"))
        kp_metric(state, "got", kp_real(state, "v"));
    else if (!strcmp(reader, "choice"))
        kp_metric(state, "got", kp_choice(state, "v", "wrap reflect101 reflect"));
    else if (!strcmp(reader, "unknown"))
        kp_text(state, "w");
    else if (kp_shape(state, "v", sizes, 3) == 2)
        kp_metric(state, "got", sizes[0] * 10000.0 + sizes[1] * 100.0 + sizes[2]);
    one_millisecond(state);
}

static void define_reader(kp_suite *suite)
{
    kp_axis(kp_set_data(kp_add(suite, "g", NULL, read_parameter), group_name), "v", axis_values);
}

static void parameters_are_parsed_strictly(void **unused)
{
    (void)unused;
    const char *cases[][3] = {{"int", "-12", "got=-12\n"},
                              {"int", "12k", "failed: v=12k is not an integer"},
                              {"int", "9223372036854775808", "is not an integer"},
                              {"real", "1.25e1", "got=12.5\n"},
                              {"real", "1,5", "is not a number"},
                              {"real", "1e999", "is not a number"},
                              {"choice", "reflect", "got=2\n"},
                              {"choice", "ref", "is not one of: wrap reflect101 reflect"},
                              {"shape", "12x34", "got=123400\n"},
                              {"shape", "12x", "is not a shape"},
                              {"shape", "0x3", "is not a shape"},
                              {"shape", "1x2x3x4", "is not a shape"},
                              {"shape", "1x3000000000", "is not a shape"},
                              {"unknown", "1", "failed: there is no axis named w"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        group_name = cases[i][0];
        axis_values = cases[i][1];
        assert_contains(run(define_reader, "")->out, cases[i][2]);
    }
}

static void the_table_says_cpu_and_gives_a_gpu_benchmark_no_time(void **unused)
{
    (void)unused;
    const program_result *result = run(define_usual, "--filter *3] --filter cuda* --device cpu");
    assert_int_equal(result->status, 0);
    assert_string_equal(
        result->out,
        "Device: cpu (as asked)\n\n"
        "benchmark     device  instrument     median        min   bandwidth\n"
        "blur[size=3]  cpu     wall_time        1 ms       1 ms    2.5 GB/s\n"
        "cuda_only     cpu     skipped: needs a GPU, and this run is on the cpu (as asked)\n");
}

static void times_are_scaled_to_four_digits(void **unused)
{
    (void)unused;
    const double times_ns[] = {0.25, 999.94, 999.96, 10432, 12345e9};
    const char *expected[] = {"0.25 ns", "999.9 ns", "1 us", "10.43 us", "12345 s"};
    for (size_t i = 0; i < sizeof times_ns / sizeof *times_ns; i++) {
        kp__cell cell = kp__scaled_time(times_ns[i]);
        assert_string_equal(cell.text, expected[i]);
    }
}

static void mistakes_have_their_exit_status(void **unused)
{
    (void)unused;
    const struct {
        const char *flags;
        int status;
        const char *message;
    } cases[] = {{"--filters x", 2, "unknown option --filters"},
                 {"--filter", 2, "--filter needs a value"},
                 {"--filter blur", 2, "no benchmark matches"},
                 {"--device tpu", 2, "gpu, cpu or auto"},
                 {"--instrument cycles", 2, "gpu_time or wall_time"},
                 {"--list --json", 2, "exclude one another"},
                 {"--device gpu", 3, "there is no GPU: main was compiled without nvcc"},
                 {"--instrument gpu_time", 3, "gpu_time needs a GPU"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        const program_result *result = run(define_usual, cases[i].flags);
        assert_int_equal(result->status, cases[i].status);
        assert_contains(result->err, cases[i].message);
        assert_string_equal(result->out, "");
    }
    assert_contains(run(define_usual, "--help")->out, "Usage: bench");
}

static void variables_are_checked_and_yield_to_flags(void **unused)
{
    (void)unused;
    setenv("KERNELPACE_DEVICE", "gpu", 1);
    assert_int_equal(run(define_usual, "--list")->status, 3);
    assert_int_equal(run(define_usual, "--list --device cpu")->status, 0);
    setenv("KERNELPACE_FD", "999", 1);
    assert_contains(run(define_usual, "")->err, "KERNELPACE_FD=999 is not an open descriptor");
    setenv("KERNELPACE_SEED", "-1", 1);
    assert_int_equal(run(define_usual, "--list --device cpu")->status, 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_are_the_product_of_the_axes),
        cmocka_unit_test(filters_add_up_and_take_brackets_literally),
        cmocka_unit_test(bad_definitions_stop_the_program),
        cmocka_unit_test(parameters_are_parsed_strictly),
        cmocka_unit_test(the_table_says_cpu_and_gives_a_gpu_benchmark_no_time),
        cmocka_unit_test(times_are_scaled_to_four_digits),
        cmocka_unit_test(mistakes_have_their_exit_status),
        cmocka_unit_test_teardown(variables_are_checked_and_yield_to_flags, clear_variables),
    };
    return cmocka_run_group_tests(tests, clear_variables, NULL);
}
