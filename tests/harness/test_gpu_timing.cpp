/* The order of calls in a GPU sample, the gate, the cache and short kernels. */
#include <sstream>

#include "gpu_program.h"

namespace
{

void a_sample_clears_the_cache_and_queues_behind_the_gate(void ** /*unused*/)
{
    assert_replies(time_100_microseconds, "setup b gpu_time 0\nvisit 2 1\nfinish\n",
                   "ok 1 32\nsamples 100000 100000\ndone\n");
    assert_contains(all_calls().c_str(), calls_for_two_samples("kernel").c_str());
}

void nothing_is_queued_while_the_runner_has_the_turn(void ** /*unused*/)
{
    kp__pool pool = {};
    kp__device device = {};
    kp__outcome outcome = {};
    kp_group group = {};
    int turns = 0;
    group.on_gpu = [](kp_state *state) {
        cudaStream_t unjoined;
        cudaStreamCreateWithFlags(&unjoined, cudaStreamNonBlocking);
        while (kp_next(state))
            standin::launch(unjoined, 100000);
    };
    auto two_visits = [](kp__visit *out, kp_state * /*state*/, void *driver) {
        assert_int_equal(standin::queued_count(), 0);
        *out = {3, 1};
        return ++*(int *)driver < 3;
    };
    kp__benchmark benchmark = {&group, "b", {}};
    kp__request request = {&benchmark, KP__GPU_TIME, 0, false, two_visits, &turns, false};
    kp_state state;
    device.is_gpu = true;
    device.clock = {scripted_now_ns, 1};
    kp__cuda_open(&device, &pool, &outcome);
    kp__run(&state, &device, &request);
    kp__state_free(&state);
    kp__pool_free(&pool);
    assert_int_equal(turns, 3);
}

void sync_mode_has_no_gate_and_so_times_launch_delay(void ** /*unused*/)
{
    auto synchronising = [](kp_state *state) {
        kp_set_sync(state);
        while (kp_next(state)) {
            standin::launch(kp_stream(state), 100000);
            cudaDeviceSynchronize();
        }
    };
    /* The launch, the kernel, the wait, and the three calls that end the timing. */
    assert_replies(synchronising, "setup b gpu_time 0\nvisit 1 1\nfinish\n",
                   "ok 1 32\nsamples 123000\ndone\n");
}

void wall_time_includes_the_wait(void ** /*unused*/)
{
    assert_replies(time_100_microseconds, "setup b wall_time 0\nvisit 1 1\nfinish\n",
                   "ok 1 1\nsamples 108000\ndone\n");
}

void the_default_stream_and_a_declared_one_are_timed(void ** /*unused*/)
{
    auto on_default = [](kp_state *state) {
        while (kp_next(state))
            standin::launch(nullptr, 70000);
    };
    auto on_own = [](kp_state *state) {
        cudaStream_t stream;
        cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
        kp_set_stream(state, stream);
        while (kp_next(state))
            standin::launch(stream, 70000);
        cudaStreamDestroy(stream);
    };
    const char *requests = "setup b gpu_time 0\nvisit 1 1\nfinish\n";
    assert_replies(on_default, requests, "ok 1 32\nsamples 70000\ndone\n");
    assert_replies(on_own, requests, "ok 1 32\nsamples 70000\ndone\n");
}

Benchmark only_on_an_unjoined_stream(int64_t kernel_ns)
{
    return [=](kp_state *state) {
        cudaStream_t unjoined;
        cudaStreamCreateWithFlags(&unjoined, cudaStreamNonBlocking);
        while (kp_next(state))
            standin::launch(unjoined, kernel_ns);
        cudaStreamDestroy(unjoined);
    };
}

void work_on_an_unjoined_stream_is_timed_however_short(void ** /*unused*/)
{
    for (int64_t kernel_ns : {1000, 6000, 15000, 200000}) {
        const std::string ending = "samples " + std::to_string(kernel_ns) + "\ndone\n";
        const char *requests = "setup b gpu_time 0\nvisit 1 1\nfinish\n";
        assert_contains(converse(only_on_an_unjoined_stream(kernel_ns), requests).c_str(),
                        ending.c_str());
    }
}

void streams_that_run_side_by_side_take_as_long_as_the_slowest(void ** /*unused*/)
{
    const char *requests = "setup b gpu_time 0\nvisit 1 1\nfinish\n";
    assert_replies(with_stray_work(52000), requests, "ok 1 32\nsamples 52000\ndone\n");
    assert_replies(with_stray_work(48000), requests, "ok 1 32\nsamples 50000\ndone\n");
}

void with_an_older_driver_the_host_waits_for_all_streams(void ** /*unused*/)
{
    standin::machine().driver_version = 12040;
    /* The launch, the kernel, the wait and queuing the stop event. */
    assert_replies(only_on_an_unjoined_stream(6000), "setup b gpu_time 0\nvisit 1 1\nfinish\n",
                   "ok 1 1024\nsamples 19000\nmetric sync_fallback 1\ndone\n");
    assert_lacks(all_calls().c_str(), "kp__gate_kernel");
}

void a_short_kernel_gets_a_cold_copy_for_each_launch(void ** /*unused*/)
{
    auto rotating = [](kp_state *state) {
        auto *data = (char *)kp_alloc(state, 1000);
        while (kp_next(state))
            touch(state, kp_rotate(state, data + 10));
    };
    assert_replies(rotating, "setup b gpu_time 0\nvisit 1 4\nvisit 1 9\nfinish\n",
                   "ok 4 32\nsamples 10000\nsamples 10000\ndone\n");
}

void without_copies_the_cache_is_cleared_for_each_launch(void ** /*unused*/)
{
    auto fixed = [](kp_state *state) {
        void *data = kp_alloc(state, 1000);
        while (kp_next(state))
            touch(state, data);
    };
    assert_replies(fixed, "setup b gpu_time 0\nvisit 2 1\nfinish\n",
                   "ok 1 32\nsamples 10000 10000\ndone\n");
    /* The first run, two of sizing, the warm-up, and four for each sample. */
    assert_int_equal(std::count(standin::calls().begin(), standin::calls().end(), "kernel"), 12);
}

struct Clock {
    int64_t tick_ns;
    bool bunched;
};

constexpr Clock CARDS[] = {{32, false}, {1024, false}, {1024, true}};

/* The numbers of the replies "ok" and "samples", for one sample of a kernel without copies. */
struct Timed {
    double batch, tick_ns, sample_ns;
};

Timed time_on(Clock clock, int64_t kernel_ns)
{
    standin::power_on();
    standin::machine().tick_ns = clock.tick_ns;
    standin::machine().bunched = clock.bunched;
    standin::machine().launch_ns = 1700;
    auto kernel = [=](kp_state *state) {
        while (kp_next(state))
            standin::launch(kp_stream(state), kernel_ns);
    };
    std::istringstream answer(converse(kernel, "setup b gpu_time 0\nvisit 1 1\nfinish\n"));
    std::string word;
    Timed timed = {};
    answer >> word >> timed.batch >> timed.tick_ns >> word >> timed.sample_ns;
    assert_string_equal(word.c_str(), "samples");
    return timed;
}

void the_tick_is_measured_even_where_fine_stamps_hide_it(void ** /*unused*/)
{
    for (Clock clock : CARDS)
        assert_float_equal(time_on(clock, 1000000).tick_ns, clock.tick_ns, 0);
}

void a_sample_of_a_short_kernel_resolves_what_it_claims(void ** /*unused*/)
{
    const Clock bunched = CARDS[2];
    const Timed first = time_on(bunched, 3500);
    assert_float_equal(first.tick_ns, 64, 0);
    assert_float_equal(first.sample_ns, 3500 + 1700, 1024);
    for (int64_t longer_ns = 70; longer_ns < 1100; longer_ns += 70)
        assert_float_equal(time_on(bunched, 3500 + longer_ns).sample_ns - first.sample_ns,
                           longer_ns, 1.5 * first.tick_ns);
}

void where_the_gate_cannot_work_the_tick_is_taken_to_be_coarse(void ** /*unused*/)
{
    standin::machine().queue_capacity = 1;
    assert_contains(converse(time_100_microseconds, "setup b gpu_time 0\nfinish\n").c_str(),
                    "ok 1 1024\n");
    assert_true(standin::now_ns() < 2000000000);
}

void a_warm_kernel_is_batched_on_one_buffer(void ** /*unused*/)
{
    auto warm = [](kp_state *state) {
        void *data = kp_alloc(state, 1000);
        kp_set_warm(state);
        while (kp_next(state)) {
            assert_ptr_equal(kp_rotate(state, data), data);
            touch(state, data);
        }
    };
    assert_replies(warm, "setup b gpu_time 0\nvisit 1 10\nfinish\n",
                   "ok 10 32\nsamples 4000\ndone\n");
}

void copies_hold_the_data_and_the_original_the_output(void ** /*unused*/)
{
    auto copying = [](kp_state *state) {
        const size_t count = 999;
        auto *in = (uint8_t *)kp_alloc(state, count), *out = (uint8_t *)kp_alloc(state, count);
        auto *expected = (uint8_t *)kp_alloc_host(state, count);
        kp_fill_u8(state, expected, count);
        kp_upload(state, in, expected, count);
        while (kp_next(state)) {
            standin::Kernel kernel;
            kernel.cold_ns = 1300;
            kernel.body = [=, to = kp_rotate(state, out), from = kp_rotate(state, in)] {
                assert_int_equal((uintptr_t)from % 256, 0);
                assert_memory_equal(from, expected, count);
                memcpy(to, from, count);
            };
            standin::launch(kp_stream(state), kernel);
        }
        kp_check_u8(state, out, expected, count, 0);
    };
    assert_contains(converse(copying, "setup b gpu_time 1\nvisit 1 15\nfinish\n").c_str(),
                    "ok 16 32\nsamples 1300\nmetric max_error 0\nhash ");
}

void copies_stay_within_their_budget(void ** /*unused*/)
{
    kp_state state = {};
    kp__buffer buffer = {};
    state.buffers = &buffer;
    buffer.rotates = true;
    buffer.bytes = size_t{200} << 20;
    assert_int_equal(kp__max_cold_iterations(&state), 3);
    buffer.bytes = size_t{600} << 20;
    assert_int_equal(kp__max_cold_iterations(&state), 1);
}

void undeclared_synchronising_falls_back_to_sync_mode(void ** /*unused*/)
{
    auto synchronising = [](kp_state *state) {
        while (kp_next(state)) {
            standin::launch(kp_stream(state), 100000);
            cudaDeviceSynchronize();
        }
    };
    assert_replies(synchronising,
                   "setup b gpu_time 0\nvisit 1 1\nfinish\nsetup next gpu_time 0\nvisit 1 1\n"
                   "finish\n",
                   "ok 1 32\nsamples 123000\nmetric sync_fallback 1\ndone\n"
                   "ok 1 32\nsamples 100000\ndone\n");
}

void a_batch_that_overfills_the_queue_shrinks(void ** /*unused*/)
{
    auto four_launches = [](kp_state *state) {
        kp_set_warm(state);
        while (kp_next(state))
            for (int i = 0; i < 4; i++)
                standin::launch(kp_stream(state), 500);
    };
    assert_replies(four_launches, "setup b gpu_time 0\nvisit 1 8\nfinish\n",
                   "ok 8 32\nsamples 2000\ndone\n");
}

/* Iterations 0 to 2 are the set-up and 3 warms up the visit. */
Benchmark stalling_in(int first, int last)
{
    return [=](kp_state *state) {
        for (int i = 0; kp_next(state); i++) {
            standin::launch(kp_stream(state), 100000);
            if (i >= first && i <= last)
                cudaDeviceSynchronize();
        }
    };
}

void a_sample_that_timed_out_is_never_reported(void ** /*unused*/)
{
    assert_replies(stalling_in(5, 6), "setup b gpu_time 0\nvisit 3 1\nfinish\n",
                   "ok 1 32\nsamples 100000 100000 100000\ndone\n");
    std::string answer = converse(stalling_in(5, 7), "setup b gpu_time 0\nvisit 3 1\n");
    assert_contains(answer.c_str(), "ok 1 32\nfailed error the GPU timed out");
    assert_contains(answer.c_str(), "call kp_set_sync");
}

void leaving_the_loop_opens_the_gate(void ** /*unused*/)
{
    auto leaving = [](kp_state *state) {
        for (int i = 0; kp_next(state) && i < 1; i++)
            standin::launch(kp_stream(state), 100000);
    };
    assert_contains(converse(leaving, "setup b gpu_time 0\n").c_str(), "left its loop");
    assert_true(standin::now_ns() < 100000000);
}

} // namespace

int main()
{
    const CMUnitTest tests[] = {
        cmocka_unit_test_setup(a_sample_clears_the_cache_and_queues_behind_the_gate, fresh_machine),
        cmocka_unit_test_setup(nothing_is_queued_while_the_runner_has_the_turn, fresh_machine),
        cmocka_unit_test_setup(sync_mode_has_no_gate_and_so_times_launch_delay, fresh_machine),
        cmocka_unit_test_setup(wall_time_includes_the_wait, fresh_machine),
        cmocka_unit_test_setup(the_default_stream_and_a_declared_one_are_timed, fresh_machine),
        cmocka_unit_test_setup(work_on_an_unjoined_stream_is_timed_however_short, fresh_machine),
        cmocka_unit_test_setup(streams_that_run_side_by_side_take_as_long_as_the_slowest,
                               fresh_machine),
        cmocka_unit_test_setup(with_an_older_driver_the_host_waits_for_all_streams, fresh_machine),
        cmocka_unit_test_setup(a_short_kernel_gets_a_cold_copy_for_each_launch, fresh_machine),
        cmocka_unit_test_setup(without_copies_the_cache_is_cleared_for_each_launch, fresh_machine),
        cmocka_unit_test_setup(the_tick_is_measured_even_where_fine_stamps_hide_it, fresh_machine),
        cmocka_unit_test_setup(a_sample_of_a_short_kernel_resolves_what_it_claims, fresh_machine),
        cmocka_unit_test_setup(where_the_gate_cannot_work_the_tick_is_taken_to_be_coarse,
                               fresh_machine),
        cmocka_unit_test_setup(a_warm_kernel_is_batched_on_one_buffer, fresh_machine),
        cmocka_unit_test_setup(copies_hold_the_data_and_the_original_the_output, fresh_machine),
        cmocka_unit_test_setup(copies_stay_within_their_budget, fresh_machine),
        cmocka_unit_test_setup(undeclared_synchronising_falls_back_to_sync_mode, fresh_machine),
        cmocka_unit_test_setup(a_batch_that_overfills_the_queue_shrinks, fresh_machine),
        cmocka_unit_test_setup(a_sample_that_timed_out_is_never_reported, fresh_machine),
        cmocka_unit_test_setup(leaving_the_loop_opens_the_gate, fresh_machine),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
