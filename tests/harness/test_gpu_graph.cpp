/* Timing replays of a CUDA graph: the order of calls, short kernels, and bodies that are refused.
 */
#include "gpu_program.h"

namespace
{

Benchmark as_graph(const Benchmark &benchmark)
{
    return [=](kp_state *state) {
        kp_set_graph(state);
        benchmark(state);
    };
}

Benchmark replaying(const Benchmark &body)
{
    return as_graph([=](kp_state *state) {
        kp_alloc(state, 64);
        while (kp_next(state))
            body(state);
    });
}

void touch_copies(kp_state *state)
{
    void *data = kp_alloc(state, 1000);
    while (kp_next(state))
        touch(state, kp_rotate(state, data));
}

void only_the_replay_lies_behind_the_gate(void ** /*unused*/)
{
    assert_replies(as_graph(time_100_microseconds), "setup b gpu_time 0\nvisit 2 1\nfinish\n",
                   "ok 1 32\nsamples 100000 100000\ndone\n");
    const std::string capture = "wait last_error begin_capture kernel last_error end_capture "
                                "wait wait instantiate upload wait last_error ";
    assert_contains(all_calls().c_str(), (capture + calls_for_two_samples("replay")).c_str());
}

void a_short_kernel_gets_a_cold_copy_in_each_node(void ** /*unused*/)
{
    /* The longer batch frees the copies that the earlier graphs point to. */
    assert_replies(as_graph(touch_copies),
                   "setup b gpu_time 0\nvisit 2 4\nvisit 1 9\nvisit 1 2\nfinish\n",
                   "ok 4 32\nsamples 10000 10000\nsamples 10000\nsamples 10000\ndone\n");
    /* No graph meets the gate on its first launch. */
    assert_contains(all_calls().c_str(),
                    "kernel kernel kernel kernel last_error end_capture "
                    "wait wait instantiate upload wait last_error replay memset ");
    assert_lacks(all_calls().c_str(), "upload wait last_error memset");
}

void work_that_no_replay_would_repeat_fails(void ** /*unused*/)
{
    assert_contains(converse(as_graph(with_stray_work(200000)), "setup b gpu_time 0\n").c_str(),
                    "cannot be captured in a graph: it queues work on a stream that is not joined");
    assert_replies(as_graph(with_stray_work(200000, 3)), "setup b gpu_time 0\nvisit 1 1\nfinish\n",
                   "ok 1 32\nsamples 50000\ndone\n");
}

void a_machine_that_is_slow_to_wait_is_not_taken_to_be_busy(void ** /*unused*/)
{
    standin::machine().wait_ns = 80000;
    assert_replies(as_graph(time_100_microseconds), "setup b gpu_time 0\nvisit 1 1\nfinish\n",
                   "ok 1 32\nsamples 100000\ndone\n");
}

void a_warm_batch_shares_one_buffer(void ** /*unused*/)
{
    auto warm = [](kp_state *state) {
        kp_set_warm(state);
        touch_copies(state);
    };
    assert_replies(as_graph(warm), "setup b gpu_time 0\nvisit 1 10\nfinish\n",
                   "ok 10 32\nsamples 4000\ndone\n");
}

void many_launches_cost_the_host_and_the_queue_only_one(void ** /*unused*/)
{
    const Benchmark hundred = replaying([](kp_state *state) {
        for (int i = 0; i < 100; i++)
            standin::launch(kp_stream(state), 1000);
    });
    assert_replies(hundred, "setup b gpu_time 0\nvisit 1 1\nfinish\n",
                   "ok 1 32\nsamples 100000\ndone\n");
    assert_replies(hundred, "setup b wall_time 0\nvisit 1 1\nfinish\n",
                   "ok 1 1\nsamples 108000\ndone\n");
}

void verifying_checks_what_one_replay_wrote(void ** /*unused*/)
{
    benchmark_under_test() = as_graph([](kp_state *state) {
        auto *count = (uint8_t *)kp_alloc(state, 1);
        const uint8_t zero = 0, one = 1;
        kp_upload(state, count, &zero, 1);
        standin::Kernel kernel;
        kernel.body = [=] { ++*count; };
        while (kp_next(state))
            standin::launch(kp_stream(state), kernel);
        kp_check_u8(state, count, &one, 1, 0);
    });
    assert_contains(run(define_gpu_suite, "--verify --filter b")->out, "ok  hash=");
    assert_int_equal(std::count(standin::calls().begin(), standin::calls().end(), "replay"), 1);
}

/* The next benchmark must be unharmed, and `converse` checks that nothing is left behind. */
void assert_fails_alone(const Benchmark &benchmark, const char *failure, const char *detail)
{
    std::string answer = converse(benchmark, "setup b gpu_time 0\nsetup next gpu_time 0\nfinish\n");
    assert_contains(answer.c_str(), failure);
    assert_contains(answer.c_str(), detail);
    assert_contains(answer.c_str(), "\nok 1 32\ndone\n");
}

void a_body_that_cannot_be_captured_says_why(void ** /*unused*/)
{
    const char *refused = "failed error the loop's body cannot be captured in a graph";
    auto waiting = [](kp_state * /*state*/) { cudaDeviceSynchronize(); };
    auto allocating = [](kp_state * /*state*/) {
        void *pointer;
        cudaMalloc(&pointer, 1);
    };
    auto on_default = [](kp_state * /*state*/) { standin::launch(nullptr, 1000); };
    auto hiding = [](kp_state * /*state*/) {
        cudaDeviceSynchronize();
        cudaGetLastError();
    };
    auto timing_default = [](kp_state *state) {
        kp_set_stream(state, nullptr);
        time_100_microseconds(state);
    };
    assert_fails_alone(replaying(waiting), refused, "CaptureUnsupported");
    assert_fails_alone(replaying(allocating), refused, "CaptureUnsupported");
    assert_fails_alone(replaying(on_default), refused, "CaptureImplicit");
    assert_fails_alone(replaying(hiding), refused, "CaptureInvalidated");
    assert_fails_alone(as_graph(timing_default), refused, "CaptureUnsupported");
    assert_fails_alone(replaying([](kp_state *state) { kp_alloc(state, 1); }), "failed error",
                       "cannot be allocated inside");
}

void a_graph_that_lacks_its_work_is_no_speed_up(void ** /*unused*/)
{
    auto half_refused = [](kp_state *state) {
        standin::Kernel kernel;
        kernel.launch_error = cudaErrorInvalidConfiguration;
        standin::launch(kp_stream(state), kernel);
        standin::launch(kp_stream(state), 1000);
    };
    assert_fails_alone(replaying(half_refused), "failed cuda capturing", "InvalidConfiguration");
    assert_fails_alone(replaying([](kp_state * /*state*/) {}), "failed error", "graph is empty");
    standin::machine().instantiate_error = cudaErrorMemoryAllocation;
    assert_fails_alone(as_graph(time_100_microseconds), "failed memory", "preparing the graph");
}

void leaving_the_loop_ends_the_capture(void ** /*unused*/)
{
    assert_fails_alone(as_graph(kp_next), "failed error", "left its loop");
    assert_fails_alone(replaying([](kp_state *state) { kp_skip(state, "no"); }), "skipped", "no");
    auto freeing_its_stream = [](kp_state *state) {
        cudaStream_t stream;
        cudaStreamCreate(&stream);
        kp_set_stream(state, stream);
        kp_next(state);
        cudaStreamDestroy(stream);
    };
    assert_fails_alone(as_graph(freeing_its_stream), "failed error", "left its loop");
}

void a_fault_in_a_replay_needs_a_new_process(void ** /*unused*/)
{
    benchmark_under_test() = replaying([](kp_state *state) {
        standin::Kernel kernel;
        kernel.fault = cudaErrorIllegalAddress;
        standin::launch(kp_stream(state), kernel);
    });
    const program_result *result = run(define_gpu_suite, "");
    assert_contains(result->out, "cudaErrorIllegalAddress");
    assert_contains(result->out, "no restart after row 1");
    assert_int_equal(standin::live_count(), 0);
}

void a_cpu_runs_the_body_as_ever(void ** /*unused*/)
{
    auto define = [](kp_suite *suite) {
        kp_add(suite, "b", nullptr, [](kp_state *state) {
            kp_set_graph(state);
            while (kp_next(state))
                standin::calls().emplace_back("body");
        });
    };
    assert_int_equal(run(define, "--verify --device cpu")->status, 0);
    assert_string_equal(all_calls().c_str(), "body ");
}

} // namespace

int main()
{
    const CMUnitTest tests[] = {
        cmocka_unit_test_setup(only_the_replay_lies_behind_the_gate, fresh_machine),
        cmocka_unit_test_setup(a_short_kernel_gets_a_cold_copy_in_each_node, fresh_machine),
        cmocka_unit_test_setup(work_that_no_replay_would_repeat_fails, fresh_machine),
        cmocka_unit_test_setup(a_machine_that_is_slow_to_wait_is_not_taken_to_be_busy,
                               fresh_machine),
        cmocka_unit_test_setup(a_warm_batch_shares_one_buffer, fresh_machine),
        cmocka_unit_test_setup(many_launches_cost_the_host_and_the_queue_only_one, fresh_machine),
        cmocka_unit_test_setup(verifying_checks_what_one_replay_wrote, fresh_machine),
        cmocka_unit_test_setup(a_body_that_cannot_be_captured_says_why, fresh_machine),
        cmocka_unit_test_setup(a_graph_that_lacks_its_work_is_no_speed_up, fresh_machine),
        cmocka_unit_test_setup(leaving_the_loop_ends_the_capture, fresh_machine),
        cmocka_unit_test_setup(a_fault_in_a_replay_needs_a_new_process, fresh_machine),
        cmocka_unit_test_setup(a_cpu_runs_the_body_as_ever, fresh_machine),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
