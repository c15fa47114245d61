/* A harness program on the stand-in CUDA runtime, for tests of the runner's GPU path. All its times
 * are scripted, for gpu_time and wall_time alike.
 *
 * Benchmarks, in order; each declares 1 MB and checks its output:
 *   copy[size=small]   4 us, so it asks for a batch of 10
 *   copy[size=large]   200 us
 *   fragile            100 us, and the target of STANDIN_FAULT and STANDIN_MEMORY_LOCK
 *   steady             1 ms
 *
 * Variables, beside those of standin.h:
 *   STANDIN_SMALL_NS, STANDIN_LARGE_NS, STANDIN_FRAGILE_NS, STANDIN_STEADY_NS
 *                        those durations
 *   STANDIN_ROTATE       0 leaves out kp_rotate, as a first benchmark does
 *   STANDIN_FAULT        cuda    the kernel faults during a visit and ruins the context
 *                        launch  the launch is refused, during set-up
 *                        memory  an allocation fails
 *                        wrong   the output is wrong
 *                        skip    the benchmark skips itself
 *                        sync    the work synchronises, which gives the metric sync_fallback
 *                        chatty  it launches three more kernels, and copies to the host
 *                        greedy  each iteration allocates and frees a megabyte
 *   STANDIN_FAULT_ONCE   a path. The fault happens only if it does not exist, and creates it.
 *   STANDIN_MEMORY_LOCK  a path. While one process has `fragile` set up, it is out of memory in
 *                        every other process with the same path.
 *   STANDIN_GPU_LOCK     a path. While one process lives, the GPU is busy for every other.
 *   STANDIN_GPU          none (no driver), old (a driver that is too old) or busy. There are no
 *                        CPU functions, so with no driver every benchmark is skipped.
 */
#include <sys/file.h>

#include <kernelpace.h>

#include "standin.h"

namespace
{

bool is_set_to(const char *variable, const char *value)
{
    const char *actual = getenv(variable);
    return actual && !strcmp(actual, value);
}

/* Holds the lock that a variable names, if it is set and the lock is free. */
class Lock
{
  public:
    explicit Lock(const char *variable)
    {
        const char *path = getenv(variable);
        descriptor = path ? open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600) : -1;
        refused = path && flock(descriptor, LOCK_EX | LOCK_NB) != 0;
    }
    Lock(const Lock &) = delete;
    Lock &operator=(const Lock &) = delete;
    ~Lock()
    {
        if (descriptor >= 0)
            close(descriptor);
    }
    bool is_refused() const
    {
        return refused;
    }

  private:
    int descriptor;
    bool refused;
};

std::string claim_fault()
{
    const char *fault = getenv("STANDIN_FAULT"), *marker_path = getenv("STANDIN_FAULT_ONCE");
    if (fault && marker_path) {
        int marker = open(marker_path, O_WRONLY | O_CREAT | O_EXCL, 0600);
        if (marker < 0)
            return "";
        close(marker);
    }
    return fault ? fault : "";
}

void run_copy(kp_state *state, int64_t kernel_ns, const std::string &fault)
{
    const size_t count = 256;
    const int first_visit_iteration = 4; /* After the first run and two of sizing. */
    const bool rotates = standin::setting("STANDIN_ROTATE", 1);
    if (fault == "skip")
        kp_skip(state, "skipped by STANDIN_FAULT");
    auto *in = (uint8_t *)kp_alloc(state, fault == "memory" ? SIZE_MAX : count);
    auto *out = (uint8_t *)kp_alloc(state, count);
    kp_fill_u8(state, in, count);
    kp_set_bytes(state, 1000000);

    for (int iteration = 1; kp_next(state); iteration++) {
        auto *to = rotates ? (uint8_t *)kp_rotate(state, out) : out;
        auto *from = rotates ? (uint8_t *)kp_rotate(state, in) : in;
        standin::Kernel kernel;
        kernel.cold_ns = kernel_ns;
        kernel.body = [=] { memcpy(to, from, fault == "wrong" ? count / 2 : count); };
        if (fault == "launch")
            kernel.launch_error = cudaErrorInvalidConfiguration;
        if (fault == "cuda" && iteration >= first_visit_iteration)
            kernel.fault = cudaErrorIllegalAddress;
        standin::launch(kp_stream(state), kernel);
        for (int more = 0; fault == "chatty" && more < 3; more++)
            standin::launch(kp_stream(state), kernel);
        uint8_t first;
        if (fault == "chatty")
            cudaMemcpy(&first, out, 1, cudaMemcpyDeviceToHost);
        void *workspace;
        if (fault == "greedy" && cudaMalloc(&workspace, 1000000) == cudaSuccess)
            cudaFree(workspace);
        if (fault == "sync")
            cudaDeviceSynchronize();
    }
    if (kp_verifying(state))
        kp_check_u8(state, out, (uint8_t *)kp_host_copy(state, in, count), count, 0);
}

void copy(kp_state *state)
{
    bool large = kp_choice(state, "size", "small large") == 1;
    run_copy(state,
             large ? standin::setting("STANDIN_LARGE_NS", 200000)
                   : standin::setting("STANDIN_SMALL_NS", 4000),
             "");
}

void fragile(kp_state *state)
{
    Lock memory("STANDIN_MEMORY_LOCK");
    run_copy(state, standin::setting("STANDIN_FRAGILE_NS", 100000),
             memory.is_refused() ? "memory" : claim_fault());
}

void steady(kp_state *state)
{
    run_copy(state, standin::setting("STANDIN_STEADY_NS", 1000000), "");
}

void define(kp_suite *suite)
{
    kp_axis(kp_add(suite, "copy", copy, nullptr), "size", "small large");
    kp_add(suite, "fragile", fragile, nullptr);
    kp_add(suite, "steady", steady, nullptr);
}

} // namespace

int main(int argc, char **argv)
{
    Lock gpu("STANDIN_GPU_LOCK");
    standin::script_from_environment();
    standin::Machine &machine = standin::machine();
    if (gpu.is_refused() || is_set_to("STANDIN_GPU", "busy"))
        machine.context_error = cudaErrorDevicesUnavailable;
    if (is_set_to("STANDIN_GPU", "none") || is_set_to("STANDIN_GPU", "old")) {
        machine.count_error = cudaErrorInsufficientDriver;
        machine.driver_version = is_set_to("STANDIN_GPU", "old") ? 11040 : 0;
    }
    kp__process process = {argc, argv, stdout, stderr, {standin::now_ns, 1}, kp__restart};
    return kp__main(&process, define);
}
