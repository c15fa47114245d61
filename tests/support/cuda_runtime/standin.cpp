#include "internal.h"

#include <algorithm>
#include <chrono>
#include <fstream>
#include <thread>
#include <utility>

#include <sys/mman.h>

using namespace standin;

uint3 threadIdx, blockIdx, blockDim, gridDim;

namespace
{

constexpr int64_t POLL_NS = 5000000, TIMER_READ_NS = 32, CYCLE_READ_NS = 8, CYCLES_PER_NS = 2;
constexpr int64_t FINE_STAMP_NS = 32;

int64_t draw_up_to(int64_t most)
{
    return (int64_t)runtime().random() % (most + 1);
}

int64_t read_clock_ns(int64_t cost_ns)
{
    int64_t read_ns = runtime().kernel_began_ns + runtime().kernel_spun_ns;
    runtime().kernel_spun_ns += runtime().kernel_polls_host ? POLL_NS : cost_ns;
    return read_ns;
}

/* Returns when the stream goes on. */
int64_t stamp(cudaEvent_t event, int64_t at_ns)
{
    const int64_t tick_ns = machine().tick_ns;
    if (!machine().bunched) {
        *event = {true, at_ns / tick_ns * tick_ns, at_ns};
        return at_ns;
    }
    at_ns = (at_ns + tick_ns - 1) / tick_ns * tick_ns;
    *event = {true, at_ns + draw_up_to(2) * FINE_STAMP_NS, at_ns};
    return at_ns;
}

void protect_device_memory(int access)
{
    for (auto [pointer, bytes] : context().device_memory)
        mprotect(pointer, bytes, access);
}

int64_t earliest_start_ns(const Work &work)
{
    CUstream_st &legacy = context().default_stream;
    int64_t start_ns =
        std::max({work.queued_ns, work.stream->busy_until_ns, context().held_until_ns});
    if (work.stream->blocking)
        start_ns = std::max(start_ns, legacy.busy_until_ns);
    for (auto &[stream, owner] : context().streams)
        if (work.stream == &legacy && stream->blocking)
            start_ns = std::max(start_ns, stream->busy_until_ns);
    return start_ns;
}

int64_t run_kernel(const standin::Kernel &kernel, int64_t start_ns)
{
    bool warm = kernel.data && !context().cached.insert(kernel.data).second;
    runtime().kernel_began_ns = start_ns;
    runtime().kernel_spun_ns = 0;
    runtime().kernel_polls_host = false;
    context().fault = kernel.fault;
    if (kernel.body)
        kernel.body();
    if (runtime().kernel_polls_host)
        return std::max(start_ns, runtime().now_ns) + runtime().kernel_spun_ns - POLL_NS;
    int64_t own_ns = runtime().kernel_spun_ns + (warm ? kernel.warm_ns : kernel.cold_ns);
    tell_cupti("standin_cupti_kernel", kernel.name.c_str(), own_ns, 256);
    return start_ns + machine().launch_ns + own_ns +
           draw_up_to((int64_t)((double)own_ns * machine().noise));
}

} // namespace

namespace standin
{

Runtime &runtime()
{
    static Runtime the_runtime;
    return the_runtime;
}

Context &context()
{
    return runtime().context;
}

cudaError_t answer(cudaError_t error)
{
    if (error)
        runtime().last_error = error;
    return error;
}

cudaError_t drain(const CUstream_st *awaited)
{
    protect_device_memory(PROT_READ | PROT_WRITE);
    for (const Work &work : context().queue) {
        if (context().fault)
            break;
        work.stream->busy_until_ns = work.run(earliest_start_ns(work));
        context().busy_until_ns = std::max(context().busy_until_ns, work.stream->busy_until_ns);
    }
    protect_device_memory(PROT_NONE);
    context().queue.clear();
    runtime().now_ns =
        std::max(runtime().now_ns, awaited ? awaited->busy_until_ns : context().busy_until_ns);
    return answer(context().fault);
}

cudaError_t enqueue(const std::string &call, cudaStream_t stream, const Run &run)
{
    runtime().calls.push_back(call);
    if (stream && stream != &context().no_stream && !context().streams.count(stream))
        return answer(cudaErrorInvalidResourceHandle);
    if (std::optional<cudaError_t> result = intercept(call, stream, run))
        return *result;
    if (context().queue.size() >= runtime().machine.queue_capacity)
        drain();
    if (context().fault)
        return answer(context().fault);
    runtime().now_ns += runtime().machine.queue_ns + draw_up_to(runtime().machine.host_jitter_ns);
    context().queue.push_back({stream ? stream : &context().default_stream, runtime().now_ns, run});
    return cudaSuccess;
}

void power_on()
{
    for (auto [pointer, bytes] : context().device_memory)
        munmap(pointer, bytes);
    forget_graphs();
    runtime() = Runtime();
}

Machine &machine()
{
    return runtime().machine;
}

void launch(cudaStream_t stream, const Kernel &kernel)
{
    if (answer(kernel.launch_error))
        return;
    if (context().loaded_kernels.insert(kernel.name).second)
        drain();
    enqueue(kernel.name, stream, [kernel](int64_t at_ns) { return run_kernel(kernel, at_ns); });
}

void launch(cudaStream_t stream, int64_t duration_ns)
{
    Kernel kernel;
    kernel.cold_ns = duration_ns;
    launch(stream, kernel);
}

void launch_threads(const char *name, unsigned blocks, unsigned threads, cudaStream_t stream,
                    const void *argument, const std::function<void()> &thread)
{
    const unsigned max_threads = 1024;
    Kernel kernel;
    kernel.name = name;
    kernel.launch_error = threads > max_threads ? cudaErrorInvalidConfiguration : cudaSuccess;
    kernel.body = [=] {
        runtime().kernel_polls_host = context().mapped_memory.count(const_cast<void *>(argument));
        gridDim.x = blocks;
        blockDim.x = threads;
        for (blockIdx.x = 0; blockIdx.x < blocks; blockIdx.x++)
            for (threadIdx.x = 0; threadIdx.x < threads; threadIdx.x++)
                thread();
    };
    launch(stream, kernel);
}

int64_t now_ns()
{
    return runtime().now_ns;
}

size_t queued_count()
{
    return context().queue.size();
}

size_t live_count()
{
    return context().device_memory.size() + context().mapped_memory.size() +
           context().streams.size() + context().events.size() + live_graph_count();
}

std::vector<std::string> &calls()
{
    return runtime().calls;
}

} // namespace standin

long long clock64()
{
    return read_clock_ns(CYCLE_READ_NS) * CYCLES_PER_NS;
}

uint64_t kp__gpu_now_ns() /* NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
{
    return (uint64_t)read_clock_ns(TIMER_READ_NS);
}

void __trap() /* NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
{
    context().fault = cudaErrorLaunchFailure;
}

cudaError_t cudaGetDeviceCount(int *count)
{
    std::this_thread::sleep_for(std::chrono::milliseconds(std::exchange(machine().start_up_ms, 0)));
    if (!machine().count_error && runtime().asks_driver)
        machine().count_error = ask_driver();
    if (!runtime().machine.count_error)
        *count = 1;
    return answer(runtime().machine.count_error);
}

cudaError_t cudaSetDevice(int /*device*/)
{
    return answer(runtime().machine.context_error);
}

cudaError_t cudaDeviceGetAttribute(int *value, cudaDeviceAttr attribute, int /*device*/)
{
    const standin::Machine &machine = runtime().machine;
    int known = attribute == cudaDevAttrMemoryClockRate        ? machine.memory_clock_khz
                : attribute == cudaDevAttrGlobalMemoryBusWidth ? machine.bus_bits
                : attribute == cudaDevAttrL2CacheSize          ? (int)machine.cache_bytes
                                                      : attribute == cudaDevAttrMultiProcessorCount;
    if (!known)
        return answer(cudaErrorInvalidValue);
    *value = known;
    return cudaSuccess;
}

static cudaError_t wait_for(const CUstream_st *awaited)
{
    runtime().calls.emplace_back(awaited ? "wait_stream" : "wait");
    if (cudaError_t refusal = standin::refuse_in_capture())
        return refusal;
    cudaError_t error = drain(awaited);
    runtime().now_ns += runtime().machine.wait_ns;
    return error;
}

cudaError_t cudaDeviceSynchronize()
{
    return wait_for(nullptr);
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream)
{
    return wait_for(stream ? stream : &context().default_stream);
}

cudaError_t cudaGetLastError()
{
    runtime().calls.emplace_back("last_error");
    cudaError_t error = context().fault ? context().fault : runtime().last_error;
    runtime().last_error = cudaSuccess;
    return error;
}

cudaError_t cudaStreamCreate(cudaStream_t *stream)
{
    return cudaStreamCreateWithFlags(stream, 0);
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned flags)
{
    auto owner = std::make_unique<CUstream_st>();
    owner->blocking = !(flags & cudaStreamNonBlocking);
    *stream = owner.get();
    context().streams[*stream] = std::move(owner);
    return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream)
{
    standin::abandon_capture(stream);
    drain();
    return answer(context().streams.erase(stream) ? cudaSuccess : cudaErrorInvalidResourceHandle);
}

cudaError_t cudaEventCreate(cudaEvent_t *event)
{
    return cudaEventCreateWithFlags(event, 0);
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned /*flags*/)
{
    auto owner = std::make_unique<CUevent_st>();
    *event = owner.get();
    context().events[*event] = std::move(owner);
    return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream)
{
    if (!context().events.count(event))
        return answer(cudaErrorInvalidResourceHandle);
    event->complete = false;
    return enqueue("record", stream, [event](int64_t at_ns) { return stamp(event, at_ns); });
}

cudaError_t cudaEventElapsedTime(float *ms, cudaEvent_t start, cudaEvent_t stop)
{
    runtime().calls.emplace_back("elapsed");
    if (!start->complete || !stop->complete)
        return answer(cudaErrorNotReady);
    if (!machine().load.empty())
        std::ofstream(machine().load_path, std::ios::app) << machine().load << '\n';
    *ms = (float)((double)(stop->at_ns - start->at_ns) / 1e6);
    return cudaSuccess;
}

cudaError_t cudaEventDestroy(cudaEvent_t event)
{
    return answer(context().events.erase(event) ? cudaSuccess : cudaErrorInvalidResourceHandle);
}
