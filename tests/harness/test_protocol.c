/* The protocol over a socket pair, and through it the sampling on a CPU. */
#include <math.h>

#include "program.h"

static int64_t clock_ns, iterations, references;

static int64_t scripted_now_ns(void)
{
    return clock_ns;
}

static void work(kp_state *state)
{
    const uint8_t output = 'a', expected = 'b';
    int64_t iteration_ns = kp_int(state, "ns");
    clock_ns += 1000000000; /* Set-up. */
    kp_set_bytes(state, 123456789012);
    kp_metric(state, "ratio", 9);
    for (iterations = 0; kp_next(state); iterations++)
        clock_ns += iteration_ns;
    kp_metric(state, "ratio", 0.25);
    if (kp_verifying(state)) {
        references++;
        kp_check_u8(state, &output, &expected, 1, 1);
    }
}

/* The first run loads something, and the second is interrupted. */
static void slow_start(kp_state *state)
{
    for (int i = 0; kp_next(state); i++)
        clock_ns += i < 2 ? 5000000 : 1000;
}

static void misbehave(kp_state *state)
{
    const char *how = kp_text(state, "how");
    kp_alloc(state, !strcmp(how, "memory") ? SIZE_MAX : 64);
    if (!strcmp(how, "skip"))
        kp_skip(state, "tab\tline\nslash\\ %d", 7);
    if (!strcmp(how, "nan"))
        kp_metric(state, "m", NAN);
    if (!strcmp(how, "no_loop"))
        return;
    for (int i = 0; kp_next(state); i++) {
        clock_ns += 1000000;
        if (!strcmp(how, "break"))
            break;
        if (!strcmp(how, "alloc"))
            kp_alloc(state, 1);
        if (!strcmp(how, "late") && i == 5)
            kp_fail(state, "in a visit");
        iterations = i;
    }
    if (!strcmp(how, "again"))
        kp_next(state);
}

static void define(kp_suite *suite)
{
    kp_axis(kp_add(suite, "work", NULL, work), "ns", "0 30 1000000 50000000");
    kp_add(suite, "slow\\start", NULL, slow_start);
    kp_add(suite, "cuda_only", work, NULL);
    kp_axis(kp_add(suite, "bad", NULL, misbehave), "how",
            "memory skip nan no_loop break alloc late again");
}

static void the_program_speaks_first(void **unused)
{
    (void)unused;
    const program_result *result = serve(define, "");
    assert_int_equal(result->status, 0);
    assert_ptr_equal(strstr(result->out, "hello\t1\nenv\tcompiler.c\t"), result->out);
    assert_contains(result->out, "\nbenchmark\twork[ns=30]\twork\tns\t30\n");
    assert_contains(result->out, "\nbenchmark\tslow\\\\start\tslow\\\\start\n");
    assert_contains(result->out, "\thow\tagain\nready\tcpu\n");
    assert_lacks(result->out, "gpu");
}

static void a_program_that_cannot_start_says_why(void **unused)
{
    (void)unused;
    setenv("KERNELPACE_DEVICE", "gpu", 1);
    const program_result *result = serve(define, "");
    assert_int_equal(result->status, 3);
    assert_contains(result->out, "hello\t1\nfailed\terror\tdevice gpu was asked for");
    assert_lacks(result->out, "ready");
}

static void a_benchmark_is_set_up_visited_and_finished(void **unused)
{
    (void)unused;
    references = 0;
    assert_string_equal(replies(serve(define, "setup\twork[ns=1000000]\twall_time\t1\tlater\n"
                                              "visit\t3\t2\nvisit\t1\t5\tlater\nfinish\n")),
                        "ok\t1\t1\nsamples\t1000000\t1000000\t1000000\nsamples\t1000000\n"
                        "metric\tbytes\t123456789012\nmetric\tratio\t0.25\nmetric\tmax_error\t1\n"
                        "hash\taf63dc4c8601ec8c\ndone\n");
    assert_int_equal(iterations, 3 + (1 + 3) * 2 + (1 + 1) * 5);
    assert_int_equal(references, 1);
}

static void no_reference_is_computed_unless_wanted(void **unused)
{
    (void)unused;
    references = 0;
    assert_lacks(serve(define, "setup\twork[ns=30]\twall_time\t0\nfinish\n")->out, "hash");
    assert_int_equal(serve(define, "setup\twork[ns=30]\twall_time\t1\n")->status, 0);
    assert_int_equal(references, 0);
}

static void a_batch_lasts_200_microseconds(void **unused)
{
    (void)unused;
    assert_contains(replies(serve(define, "setup\twork[ns=30]\twall_time\t0\nvisit\t1\t6667\n")),
                    "ok\t6667\t1\nsamples\t30\n");
    assert_contains(replies(serve(define, "setup\tslow\\\\start\twall_time\t0\n")), "ok\t200\t");
    assert_contains(replies(serve(define, "setup\twork[ns=0]\twall_time\t0\n")), "ok\t1000000\t");
    assert_contains(replies(serve(define, "setup\twork[ns=50000000]\twall_time\t0\n")), "ok\t1\t");
    assert_int_equal(iterations, 2);
}

static void a_benchmark_that_ends_badly_stops_no_other(void **unused)
{
    (void)unused;
    const char *cases[][2] = {
        {"setup\tbad[how=memory]\twall_time\t0\n", "failed\tmemory\tcannot allocate"},
        {"setup\tbad[how=skip]\twall_time\t0\n", "skipped\ttab\\tline\\nslash\\\\ 7\n"},
        {"setup\tbad[how=nan]\twall_time\t0\n", "failed\terror\tthe metric m is not finite"},
        {"setup\tbad[how=no_loop]\twall_time\t0\n", "failed\terror\tthe benchmark returned"},
        {"setup\tbad[how=break]\twall_time\t0\n", "failed\terror\tthe benchmark left its loop"},
        {"setup\tbad[how=alloc]\twall_time\t0\n", "failed\terror\tbuffers cannot be allocated"},
        {"setup\tbad[how=again]\twall_time\t0\nfinish\n", "ok\t1\t1\nfailed\terror\tkp_next was"},
        {"setup\tcuda_only\twall_time\t0\n", "skipped\tneeds a GPU"},
        {"setup\twork[ns=30]\tgpu_time\t0\n", "skipped\tgpu_time cannot be measured on the cpu"},
        {"setup\tnone\twall_time\t0\n", "failed\terror\tthere is no benchmark named none"},
        {"setup\twork[ns=30]\tcycles\t0\n", "failed\terror\tthere is no instrument named cycles"},
        {"setup\twork[ns=30]\twall_time\n", "failed\terror\tsetup takes a VERIFY"},
        {"visit\t3\t1\n", "failed\terror\texpected setup"},
        {"\n", "failed\terror\texpected setup"},
        {"setup\twork[ns=1000000]\twall_time\t0\nsetup\n", "ok\t1\t1\nfailed\terror\texpected"},
        {"setup\twork[ns=1000000]\twall_time\t0\nvisit\t2001\t1\n", "ok\t1\t1\nfailed\terror\tvi"},
        {"setup\twork[ns=1000000]\twall_time\t0\nvisit\t1\t0\n", "ok\t1\t1\nfailed\terror\tvisit"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        char requests[256];
        snprintf(requests, sizeof requests, "%ssetup\tslow\\\\start\twall_time\t0\nfinish\n",
                 cases[i][0]);
        const char *answer = replies(serve(define, requests));
        assert_contains(answer, cases[i][1]);
        assert_ptr_equal(strstr(answer, cases[i][1]), answer);
        assert_contains(answer, "\nok\t200\t1\ndone\n");
    }
}

static void a_failure_ends_its_batch_at_once(void **unused)
{
    (void)unused;
    assert_string_equal(replies(serve(define, "setup\tbad[how=late]\twall_time\t0\nvisit\t3\t9\n")),
                        "ok\t1\t1\nfailed\terror\tin a visit\n");
    assert_int_equal(iterations, 5);
}

static void an_overlong_request_ends_the_conversation(void **unused)
{
    (void)unused;
    static char request[KP__MAX_LINE_BYTES + 2];
    memset(request, 'x', KP__MAX_LINE_BYTES);
    request[KP__MAX_LINE_BYTES] = '\n';
    assert_string_equal(replies(serve(define, request)), "");
    assert_contains(replies(serve(define, request + 1)), "failed\terror\texpected setup");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_program_speaks_first),
        cmocka_unit_test_teardown(a_program_that_cannot_start_says_why, clear_variables),
        cmocka_unit_test(a_benchmark_is_set_up_visited_and_finished),
        cmocka_unit_test(no_reference_is_computed_unless_wanted),
        cmocka_unit_test(a_batch_lasts_200_microseconds),
        cmocka_unit_test(a_benchmark_that_ends_badly_stops_no_other),
        cmocka_unit_test(a_failure_ends_its_batch_at_once),
        cmocka_unit_test(an_overlong_request_ends_the_conversation),
    };
    return cmocka_run_group_tests(tests, clear_variables, NULL);
}
