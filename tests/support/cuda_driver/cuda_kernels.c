/* A stand-in for libcuda's modules and launches. It reads no PTX, but knows kernels by name: the
 * Python harness's three, and work(ns, miss_ns), which is what the stand-in frameworks launch.
 *
 *   CUDA_LAUNCH_BLOCKING   as in CUDA, a launch returns once the kernel has ended
 */
#include <stdio.h>
#include <string.h>

#include "contexts.h"

static const double cycle_ns = 0.57, empty_kernel_ns = 1300;

struct CUfunc_st {
    const char *name;
    double (*run)(const operation *, double start_ns);
    size_t argument_count; /* Each has 64 bits. */
};

static unsigned *gate_flags; /* Of the gate that is queued: open, and timed out. */
static double gate_opened_ns;

void watch_gate(void)
{
    if (gate_flags && gate_flags[0] && gate_opened_ns < 0)
        gate_opened_ns = standin_host_ns;
}

static double run_gate(const operation *kernel, double start_ns)
{
    const double gives_up_ns = start_ns + (double)kernel->numbers[1];
    const bool times_out = gate_opened_ns < 0 || gate_opened_ns > gives_up_ns;
    if (times_out)
        gate_flags[1] = 1;
    gate_flags = NULL;
    return times_out ? gives_up_ns : gate_opened_ns > start_ns ? gate_opened_ns : start_ns;
}

static double run_delay(const operation *kernel, double start_ns)
{
    return start_ns + empty_kernel_ns + (double)kernel->numbers[0] * cycle_ns;
}

static double run_read(const operation *kernel, double start_ns)
{
    stream_through_cache(kernel->numbers[1] * sizeof(cuuint64_t), false, start_ns);
    return start_ns + empty_kernel_ns;
}

static double run_work(const operation *kernel, double start_ns)
{
    return use_cache(start_ns + (double)kernel->numbers[0], (double)kernel->numbers[1]);
}

static struct CUfunc_st kernels[] = {
    {"gate", run_gate, 2}, {"delay", run_delay, 1}, {"read", run_read, 2}, {"work", run_work, 2}};

/* A module is its text. Loading one waits for the context, as it may on a card. */
CUresult cuModuleLoadData(CUmodule *module, const void *image)
{
    if (!active_context())
        return CUDA_ERROR_INVALID_CONTEXT;
    run_queue(active_context());
    const size_t size = strlen(image) + 1;
    if (!(*module = malloc(size)))
        return CUDA_ERROR_OUT_OF_MEMORY;
    memcpy(*module, image, size);
    standin_resources++;
    return CUDA_SUCCESS;
}

CUresult cuModuleUnload(CUmodule hmod)
{
    if (!active_context())
        return CUDA_ERROR_INVALID_CONTEXT;
    free(hmod);
    standin_resources--;
    return CUDA_SUCCESS;
}

CUresult cuModuleGetFunction(CUfunction *hfunc, CUmodule hmod, const char *name)
{
    char entry[64];
    snprintf(entry, sizeof entry, ".entry %s(", name);
    for (size_t i = 0; i < sizeof kernels / sizeof *kernels; i++) {
        if (strcmp(name, kernels[i].name) == 0 && strstr((const char *)hmod, entry)) {
            *hfunc = &kernels[i];
            return CUDA_SUCCESS;
        }
    }
    return CUDA_ERROR_NOT_FOUND;
}

CUresult cuLaunchKernel(CUfunction f, unsigned gridDimX, unsigned gridDimY, unsigned gridDimZ,
                        unsigned blockDimX, unsigned blockDimY, unsigned blockDimZ,
                        unsigned sharedMemBytes, CUstream hStream, void **kernelParams,
                        void **extra)
{
    const cuuint64_t block = (cuuint64_t)blockDimX * blockDimY * blockDimZ;
    const cuuint64_t threads = block * gridDimX * gridDimY * gridDimZ;
    if (!threads || block > 1024 || sharedMemBytes || extra)
        return CUDA_ERROR_INVALID_VALUE;
    operation kernel = {.run = f->run};
    for (size_t i = 0; i < f->argument_count; i++)
        memcpy(&kernel.numbers[i], kernelParams[i], sizeof kernel.numbers[i]);
    if (f->run == run_read && threads < kernel.numbers[1]) /* A thread reads one word. */
        kernel.numbers[1] = threads;

    CUresult result = queue_on_stream(hStream, kernel);
    if (result == CUDA_SUCCESS && f->run == run_gate) {
        /* NOLINTNEXTLINE(performance-no-int-to-ptr): a device pointer is an integer. */
        gate_flags = (unsigned *)(uintptr_t)kernel.numbers[0];
        gate_opened_ns = -1;
    }
    if (result == CUDA_SUCCESS && setting("CUDA_LAUNCH_BLOCKING", 0))
        run_queue(active_context());
    return result;
}
