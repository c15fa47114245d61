/* Buffers, random data and checks of output. */
#include <math.h>

#include "program.h"

static int64_t scripted_now_ns(void)
{
    return 0;
}

static kp_function *after_loop;

static void loop_then_call(kp_state *state)
{
    while (kp_next(state))
        continue;
    after_loop(state);
}

static void define(kp_suite *suite)
{
    kp_add(suite, "b", NULL, loop_then_call);
}

static const program_result *verify(kp_function *function)
{
    after_loop = function;
    return run(define, "--verify");
}

enum { COUNT = 20000 };
static float floats[2][COUNT];
static uint8_t bytes[COUNT];

static void fill_all(kp_state *state)
{
    kp_fill_f32(state, floats[0], COUNT, -2, 6);
    kp_fill_f32(state, floats[1], COUNT, -2, 6);
    kp_fill_u8(state, bytes, COUNT);
}

static void fills_are_uniform_and_follow_the_seed(void **unused)
{
    (void)unused;
    int float_bins[8] = {0}, byte_bins[256] = {0};
    setenv("KERNELPACE_SEED", "18446744073709551615", 1);
    verify(fill_all);
    for (int i = 0; i < COUNT; i++) {
        assert_true(floats[0][i] >= -2 && floats[0][i] < 6);
        float_bins[(int)(floats[0][i] + 2.0)]++;
        byte_bins[bytes[i]]++;
    }
    for (int i = 0; i < 8; i++)
        assert_in_range(float_bins[i], 2300, 2700);
    for (int i = 0; i < 256; i++)
        assert_in_range(byte_bins[i], 40, 120);
    assert_memory_not_equal(floats[0], floats[1], sizeof floats[0]);

    uint8_t earlier[COUNT];
    memcpy(earlier, bytes, COUNT);
    verify(fill_all);
    assert_memory_equal(earlier, bytes, COUNT);
    setenv("KERNELPACE_SEED", "7", 1);
    verify(fill_all);
    assert_memory_not_equal(earlier, bytes, COUNT);
}

static struct {
    float output;
    double expected, absolute, relative;
} comparison;

static void check_one_float(kp_state *state)
{
    float output[] = {1, comparison.output};
    double expected[] = {1, comparison.expected};
    kp_check_f32_f64(state, output, expected, 2, comparison.absolute, comparison.relative);
}

static void floats_pass_within_the_tolerance_only(void **unused)
{
    (void)unused;
    const struct {
        double output, expected, absolute, relative;
        int status;
        const char *message;
    } cases[] = {{10.5, 10, 0.5, 0, 0, "max_error=0.5\n"},
                 {-10.5, -10, 0.25, 0.025, 0, "max_error=0.5\n"},
                 {9.5, 10, 0.25, 0.02, 1, "1 of 2 elements: element 1 is 9.5, expected 10\n"},
                 {NAN, 10, 1e30, 1e30, 1, "is nan, expected 10"},
                 {10, NAN, 1e30, 1e30, 1, "expected nan"},
                 {NAN, NAN, 1e30, 1e30, 1, "is nan"},
                 {10, INFINITY, 0, 0.1, 1, "expected inf"},
                 {-INFINITY, INFINITY, 0, 0.1, 1, "is -inf"},
                 {INFINITY, INFINITY, 0, 0, 0, "max_error=0\n"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        comparison.output = (float)cases[i].output;
        comparison.expected = cases[i].expected;
        comparison.absolute = cases[i].absolute;
        comparison.relative = cases[i].relative;
        const program_result *result = verify(check_one_float);
        assert_contains(result->out, cases[i].message);
        assert_int_equal(result->status, cases[i].status);
    }
}

static void check_two_parts(kp_state *state)
{
    kp_check_u8(state, (const uint8_t *)"foo", (const uint8_t *)"fom", 3, 2);
    kp_check_u8(state, (const uint8_t *)"bar", (const uint8_t *)"bas", 3, 1);
}

static void check_wrapped_byte(kp_state *state)
{
    const uint8_t output = 0, expected = 255;
    kp_check_u8(state, &output, &expected, 1, 1);
}

static void checks_add_up_to_one_hash_and_error(void **unused)
{
    (void)unused;
    /* FNV-1a's published value for "foobar". */
    assert_contains(verify(check_two_parts)->out, "ok  hash=85944171f73967e8  max_error=2\n");
    assert_contains(verify(check_wrapped_byte)->out, "element 0 is 0, expected 255");
}

static void check_unwritten(kp_state *state)
{
    const float zeros[4] = {0};
    kp_check_f32(state, kp_alloc(state, sizeof zeros), zeros, 4, 1e30, 0);
}

static void check_nothing(kp_state *state)
{
    kp_check_u8(state, bytes, bytes, 0, 0);
}

static void overrun(kp_state *state)
{
    float *buffer = kp_alloc(state, 16);
    if (buffer)
        kp_fill_f32(state, buffer + 1, 4, 0, 1);
}

static void use_failed_allocation(kp_state *state)
{
    uint8_t *buffer = kp_alloc(state, SIZE_MAX);
    kp_fill_u8(state, buffer, 8);
    kp_upload(state, buffer, bytes, 8);
    assert_null(kp_host_copy(state, buffer, 8));
    assert_false(kp_verifying(state));
}

static void mistakes_with_buffers_fail_the_benchmark(void **unused)
{
    (void)unused;
    assert_contains(verify(check_unwritten)->out, "failed: wrong output in 4 of 4");
    assert_contains(verify(check_nothing)->out, "failed: a check was given no elements");
    assert_contains(verify(overrun)->out, "4 x 4 bytes overruns a buffer of 12");
    assert_contains(verify(use_failed_allocation)->out, "failed: cannot allocate");
}

static void only_a_verifying_run_checks(void **unused)
{
    (void)unused;
    assert_contains(verify(fill_all)->out, "unchecked");
    after_loop = check_wrapped_byte;
    assert_int_equal(run(define, "")->status, 0);
    setenv("KERNELPACE_VERIFY", "1", 1);
    assert_int_equal(run(define, "")->status, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(fills_are_uniform_and_follow_the_seed, clear_variables),
        cmocka_unit_test_setup(floats_pass_within_the_tolerance_only, clear_variables),
        cmocka_unit_test_setup(checks_add_up_to_one_hash_and_error, clear_variables),
        cmocka_unit_test_setup(mistakes_with_buffers_fail_the_benchmark, clear_variables),
        cmocka_unit_test_setup(only_a_verifying_run_checks, clear_variables),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
