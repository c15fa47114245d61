/* Choosing the device, describing it, its memory and its errors. */
#include "gpu_program.h"

extern "C" void fill_from_c(kp_state *state);

namespace
{

void the_gpu_is_described(void ** /*unused*/)
{
    const char *start = serve(define_gpu_suite, "")->out;
    assert_contains(start, "env\tgpu.name\tStand-in GPU with scripted times\n"
                           "env\tgpu.compute_capability\t9.0\n"
                           "env\thost.gpu_pci_bus_id\t0000:3B:00.0\n"
                           "env\tcuda.runtime\t12.8\nenv\tcuda.driver\t13.0\n"
                           "env\tgpu.peak_bytes_per_s\t1000000000000\n");
    assert_contains(start, "env\tcompiler.cxx\t");
    assert_contains(start, "ready\tgpu\n");
}

void the_table_shows_the_share_of_peak_where_that_is_known(void ** /*unused*/)
{
    benchmark_under_test() = [](kp_state *state) {
        kp_set_bytes(state, 62500000);
        time_100_microseconds(state);
    };
    assert_string_equal(
        run(define_gpu_suite, "--filter b")->out,
        "Device: gpu (Stand-in GPU with scripted times, peak 1 TB/s)\n\n"
        "benchmark  device  instrument     median        min   bandwidth  of peak\n"
        "b          gpu     gpu_time       100 us     100 us    625 GB/s    62.5%\n");
    standin::machine().memory_clock_khz = 0;
    const program_result *result = run(define_gpu_suite, "--filter b");
    assert_contains(result->out, "625 GB/s\n");
    assert_lacks(result->out, "peak");
}

void only_an_absent_gpu_means_the_cpu(void ** /*unused*/)
{
    const struct {
        cudaError_t count_error, context_error;
        int driver_version;
        const char *last_line;
    } cases[] = {
        {cudaErrorInsufficientDriver, cudaSuccess, 0, "ready\tcpu\n"},
        {cudaErrorStubLibrary, cudaSuccess, 0, "ready\tcpu\n"},
        {cudaErrorNoDevice, cudaSuccess, 13000, "ready\tcpu\n"},
        {cudaErrorInsufficientDriver, cudaSuccess, 11040, "failed\tcuda\tlooking for a GPU"},
        {cudaErrorSystemDriverMismatch, cudaSuccess, 0, "failed\tcuda\tlooking for a GPU"},
        {cudaSuccess, cudaErrorInvalidValue, 13000, "failed\tcuda\topening the GPU"},
        {cudaSuccess, cudaErrorDevicesUnavailable, 13000, "failed\tbusy\t"},
        {cudaSuccess, cudaErrorMemoryAllocation, 13000, "failed\tbusy\t"}};
    for (const auto &expected : cases) {
        standin::machine().count_error = expected.count_error;
        standin::machine().context_error = expected.context_error;
        standin::machine().driver_version = expected.driver_version;
        const program_result *result = serve(define_gpu_suite, "");
        assert_contains(result->out, expected.last_line);
        assert_lacks(result->out, "\tgpu.");
        assert_lacks(result->out, "\tcuda.");
        assert_int_equal(result->status, expected.last_line[0] == 'r' ? 0 : 3);
    }
}

void a_busy_gpu_allows_listing_and_cpu_runs(void ** /*unused*/)
{
    standin::machine().context_error = cudaErrorDevicesUnavailable;
    assert_string_equal(run(define_gpu_suite, "--list")->out, "b\nnext\n");
    assert_contains(run(define_gpu_suite, "--device cpu")->out, "Device: cpu");
    assert_int_equal(run(define_gpu_suite, "")->status, 3);
}

void a_cpu_function_is_not_timed_as_if_on_the_gpu(void ** /*unused*/)
{
    auto define = [](kp_suite *suite) { kp_add(suite, "b", nullptr, time_100_microseconds); };
    assert_contains(run(define, "--instrument wall_time")->out, "skipped: has only a CPU function");
}

void a_c_file_fills_the_same_data_on_either_device(void ** /*unused*/)
{
    auto define = [](kp_suite *suite) { kp_add(suite, "b", fill_from_c, fill_from_c); };
    std::string on_gpu = run(define, "--verify")->out;
    std::string on_cpu = run(define, "--verify --device cpu")->out;
    assert_contains(on_gpu.c_str(), "gpu     ok  hash=");
    assert_contains(on_cpu.c_str(), on_gpu.substr(on_gpu.find("ok  hash=")).c_str());
}

/* From iteration 4, the first sample of a visit. */
Benchmark breaking(cudaError_t launch_error, cudaError_t fault)
{
    return [=](kp_state *state) {
        kp_alloc(state, 64);
        for (int i = 0; kp_next(state); i++) {
            standin::Kernel kernel;
            kernel.cold_ns = 100000;
            kernel.launch_error = i >= 4 ? launch_error : cudaSuccess;
            kernel.fault = i >= 4 ? fault : cudaSuccess;
            standin::launch(kp_stream(state), kernel);
        }
    };
}

void a_refused_launch_is_a_failure_and_not_a_speed_up(void ** /*unused*/)
{
    const Benchmark refused = breaking(cudaErrorInvalidConfiguration, cudaSuccess);
    for (const std::string instrument : {"gpu_time", "wall_time"}) {
        std::string answer =
            converse(refused, "setup b " + instrument + " 0\nvisit 1 1\nsetup next gpu_time 0\n");
        assert_contains(answer.c_str(), "\nfailed cuda in the timed work: scripted error "
                                        "(cudaErrorInvalidConfiguration)\nok 1 32\n");
        assert_lacks(answer.c_str(), "samples");
    }
}

void after_a_fault_a_lone_program_needs_a_new_process(void ** /*unused*/)
{
    benchmark_under_test() = breaking(cudaErrorInvalidConfiguration, cudaSuccess);
    assert_contains(run(define_gpu_suite, "")->out, "\nnext       gpu     gpu_time       100");

    benchmark_under_test() = breaking(cudaSuccess, cudaErrorIllegalAddress);
    const program_result *result = run(define_gpu_suite, "");
    assert_int_equal(result->status, 1);
    assert_contains(result->out,
                    "(cudaErrorIllegalAddress)\nnext       gpu     failed: no restart after row 1");
    assert_int_equal(standin::live_count(), 0);
}

void a_restarted_program_never_goes_on_with_the_cpu(void ** /*unused*/)
{
    setenv(KP__ROWS_WRITTEN, "1", 1);
    standin::machine().count_error = cudaErrorNoDevice;
    const program_result *result = run(define_gpu_suite, "");
    assert_int_equal(result->status, 3);
    assert_string_equal(result->out, "");
}

void errors_outside_the_loop_have_the_right_kind(void ** /*unused*/)
{
    const std::pair<Benchmark, const char *> cases[] = {
        {[](kp_state *state) { kp_alloc(state, size_t{2} << 30); },
         "failed memory allocating 2147483648 bytes on the GPU"},
        {[](kp_state *state) {
             void *own;
             if (cudaMalloc(&own, SIZE_MAX))
                 kp_fail(state, "no buffer");
         },
         "failed memory outside the timed loop"},
        {[](kp_state *state) {
             void *own;
             if (cudaMalloc(&own, SIZE_MAX))
                 kp_skip(state, "too large for this GPU");
         },
         "skipped too large for this GPU"},
        {[](kp_state *state) { kp_cuda(state, cudaErrorInvalidConfiguration); },
         "failed cuda a CUDA call of the benchmark"},
        {[](kp_state *state) { kp_rotate(state, kp_alloc(state, 8)); }, "failed error kp_rotate"}};
    for (const auto &[benchmark, reply] : cases) {
        std::string answer = converse(benchmark, "setup b gpu_time 0\nsetup next gpu_time 0\n");
        assert_contains(answer.c_str(), reply);
        assert_contains(answer.c_str(), "\nok 1 32\n");
    }
}

void a_fault_outranks_a_skip(void ** /*unused*/)
{
    auto faulting = [](kp_state *state) {
        standin::Kernel kernel;
        kernel.fault = cudaErrorIllegalAddress;
        standin::launch(nullptr, kernel);
        kp_skip(state, "never mind");
    };
    assert_contains(converse(faulting, "setup b gpu_time 0\n").c_str(), "failed cuda ");
}

void no_room_for_copies_is_out_of_memory(void ** /*unused*/)
{
    auto rotating = [](kp_state *state) {
        void *data = kp_alloc(state, 400000);
        while (kp_next(state) && kp_rotate(state, data))
            standin::launch(kp_stream(state), 10000);
    };
    standin::machine().memory_bytes = 1000000;
    assert_contains(converse(rotating, "setup b gpu_time 0\n").c_str(), "failed memory allocating");
}

void a_reference_on_the_device_is_refused(void ** /*unused*/)
{
    auto misplaced = [](kp_state *state) {
        auto *buffer = (uint8_t *)kp_alloc(state, 8);
        time_100_microseconds(state);
        kp_check_u8(state, buffer, buffer, 8, 0);
    };
    assert_replies(misplaced, "setup b gpu_time 1\nfinish\n",
                   "ok 1 32\nfailed error a check's expected values must be in host memory\n");
}

} // namespace

int main()
{
    const CMUnitTest tests[] = {
        cmocka_unit_test_setup(the_gpu_is_described, fresh_machine),
        cmocka_unit_test_setup(the_table_shows_the_share_of_peak_where_that_is_known,
                               fresh_machine),
        cmocka_unit_test_setup(only_an_absent_gpu_means_the_cpu, fresh_machine),
        cmocka_unit_test_setup(a_busy_gpu_allows_listing_and_cpu_runs, fresh_machine),
        cmocka_unit_test_setup(a_cpu_function_is_not_timed_as_if_on_the_gpu, fresh_machine),
        cmocka_unit_test_setup(a_c_file_fills_the_same_data_on_either_device, fresh_machine),
        cmocka_unit_test_setup(a_refused_launch_is_a_failure_and_not_a_speed_up, fresh_machine),
        cmocka_unit_test_setup(after_a_fault_a_lone_program_needs_a_new_process, fresh_machine),
        cmocka_unit_test_setup(a_restarted_program_never_goes_on_with_the_cpu, fresh_machine),
        cmocka_unit_test_setup(errors_outside_the_loop_have_the_right_kind, fresh_machine),
        cmocka_unit_test_setup(a_fault_outranks_a_skip, fresh_machine),
        cmocka_unit_test_setup(no_room_for_copies_is_out_of_memory, fresh_machine),
        cmocka_unit_test_setup(a_reference_on_the_device_is_refused, fresh_machine),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
