/* Runs one GPU benchmark, given as a lambda, on the stand-in runtime. */
#pragma once

#include <algorithm>

#include "standin.h"

#include "program.h"

static int64_t scripted_now_ns(void)
{
    return standin::now_ns();
}

using Benchmark = std::function<void(kp_state *)>;

static inline Benchmark &benchmark_under_test()
{
    static Benchmark benchmark;
    return benchmark;
}

static inline void time_100_microseconds(kp_state *state)
{
    while (kp_next(state))
        standin::launch(kp_stream(state), 100000);
}

/* A kernel that takes 10 us on cold data and 4 on cached data. */
static inline void touch(kp_state *state, const void *data)
{
    standin::Kernel kernel;
    kernel.cold_ns = 10000;
    kernel.warm_ns = 4000;
    kernel.data = data;
    standin::launch(kp_stream(state), kernel);
}

/* 50 us on kp_stream, and in the first `iterations` a kernel on a stream that nothing joins. */
static inline Benchmark with_stray_work(int64_t stray_ns, int iterations = 1000)
{
    return [=](kp_state *state) {
        cudaStream_t unjoined;
        cudaStreamCreateWithFlags(&unjoined, cudaStreamNonBlocking);
        for (int i = 0; kp_next(state); i++) {
            standin::launch(kp_stream(state), 50000);
            if (i < iterations)
                standin::launch(unjoined, stray_ns);
        }
        cudaStreamDestroy(unjoined);
    };
}

static inline std::string all_calls()
{
    std::string calls;
    for (const std::string &call : standin::calls())
        calls += call + " ";
    return calls;
}

/* The calls to expect from a set-up and a visit of two samples, whose timed call is `body`. */
static inline std::string calls_for_two_samples(const std::string &body)
{
    const std::string timed = body + " record_all join record wait last_error elapsed ";
    const std::string warm_up = "wait last_error record " + timed;
    const std::string sample =
        "memset kp__read_kernel wait last_error kp__gate_kernel last_error record hold_all " +
        timed;
    const std::string set_up = warm_up + sample + sample, visit = warm_up + sample + sample;
    return set_up + visit + "wait last_error ";
}

static inline void define_gpu_suite(kp_suite *suite)
{
    auto under_test = [](kp_state *state) { benchmark_under_test()(state); };
    kp_add(suite, "b", under_test, nullptr);
    kp_add(suite, "next", time_100_microseconds, nullptr);
}

/* The replies to `requests`, with spaces for tabs in both. The program must leave nothing behind.
 */
static inline std::string converse(const Benchmark &benchmark, std::string requests)
{
    benchmark_under_test() = benchmark;
    std::replace(requests.begin(), requests.end(), ' ', '\t');
    std::string answer = replies(serve(define_gpu_suite, requests.c_str()));
    std::replace(answer.begin(), answer.end(), '\t', ' ');
    assert_int_equal(standin::live_count(), 0);
    assert_int_equal(standin::queued_count(), 0);
    return answer;
}

#define assert_replies(benchmark, requests, expected) \
    assert_string_equal(converse(benchmark, requests).c_str(), expected)

static inline int fresh_machine(void **unused)
{
    standin::power_on();
    return clear_variables(unused);
}
