/* Finding, opening and describing the GPU: the first that CUDA_VISIBLE_DEVICES leaves. */
#pragma once

#include "cuda_graph.h"
#include "cuda_tick.h"
#include "pool.h"

#if KP_CUDA
/* Returns NULL if there is a GPU, else why there is none. A GPU that exists but cannot be used
 * fails `outcome`, so that nobody gets CPU times from a GPU host by accident. */
static inline const char *kp__cuda_absence(kp__outcome *outcome)
{
    int count = 0, driver_version = 0; /* A failing call leaves the count unwritten. */
    cudaError_t error = cudaGetDeviceCount(&count);
    if (error == cudaErrorNoDevice || (error == cudaSuccess && count == 0))
        return "no CUDA device";
    /* A missing driver and one that is too old give the same error. */
    cudaDriverGetVersion(&driver_version);
    if (error == cudaErrorStubLibrary || (error == cudaErrorInsufficientDriver && !driver_version))
        return "no CUDA driver";
    kp__cuda_ok(error, "looking for a GPU", outcome);
    return NULL;
}

/* 0 where the device does not say. CUDA 13 has several of these only as attributes. */
static inline int kp__cuda_attribute(cudaDeviceAttr attribute)
{
    int value = 0;
    if (cudaDeviceGetAttribute(&value, attribute, 0) == cudaSuccess)
        return value;
    cudaGetLastError();
    return 0;
}

static inline void kp__cuda_add_version(kp__device *device, const char *key, int version)
{
    kp__add_fact(device, key, "%d.%d", version / 1000, version % 1000 / 10);
}

static inline void kp__cuda_describe(kp__device *device)
{
    cudaDeviceProp properties;
    char bus_id[32];
    int version = 0;
    if (cudaGetDeviceProperties(&properties, 0) == cudaSuccess) {
        snprintf(device->description, sizeof device->description, "%s", properties.name);
        kp__add_fact(device, "gpu.name", "%s", properties.name);
        kp__add_fact(device, "gpu.compute_capability", "%d.%d", properties.major, properties.minor);
    }
    if (cudaDeviceGetPCIBusId(bus_id, sizeof bus_id, 0) == cudaSuccess)
        kp__add_fact(device, "host.gpu_pci_bus_id", "%s", bus_id);
    if (cudaRuntimeGetVersion(&version) == cudaSuccess)
        kp__cuda_add_version(device, "cuda.runtime", version);
    if (cudaDriverGetVersion(&version) == cudaSuccess)
        kp__cuda_add_version(device, "cuda.driver", version);
    cudaGetLastError();

    double memory_hz = 1e3 * kp__cuda_attribute(cudaDevAttrMemoryClockRate);
    double bus_bytes = kp__cuda_attribute(cudaDevAttrGlobalMemoryBusWidth) / 8.0;
    device->peak_bytes_per_s = 2 * memory_hz * bus_bytes;
    if (device->peak_bytes_per_s > 0)
        kp__add_fact(device, "gpu.peak_bytes_per_s", "%.0f", device->peak_bytes_per_s);
}

static inline cudaError_t kp__cuda_make_stream(kp__device *device, kp__cuda_context *cuda)
{
#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
    /* This default stream joins no other, so it has to be the one that is timed. */
    (void)cuda;
    device->stream = cudaStreamPerThread;
    return cudaSuccess;
#else
    /* A blocking stream, so that work on it and on the default stream runs in the order queued. */
    cudaError_t error = cudaStreamCreate(&cuda->own_stream);
    device->stream = cuda->own_stream;
    return error;
#endif
}

static inline cudaError_t kp__cuda_acquire(kp__device *device)
{
    kp__cuda_context *cuda = (kp__cuda_context *)device->context;
    cudaError_t error = cudaSetDevice(0);
    if (!error)
        error = kp__cuda_make_stream(device, cuda);
    if (!error)
        error = cudaEventCreate(&cuda->start);
    if (!error)
        error = cudaEventCreate(&cuda->stop);
    if (!error)
        error = kp__open_all_streams(&cuda->streams);
    if (!error)
        error = cudaHostAlloc((void **)&cuda->gate, sizeof *cuda->gate, cudaHostAllocMapped);
    if (!error)
        error = cudaHostGetDevicePointer((void **)&cuda->gate_on_device, cuda->gate, 0);
    if (!error)
        error =
            kp__allocate_filler(&cuda->filler, (size_t)kp__cuda_attribute(cudaDevAttrL2CacheSize));
    return error;
}

static inline void kp__cuda_close(kp__device *device)
{
    kp__cuda_context *cuda = (kp__cuda_context *)device->context;
    if (cuda->filler.written)
        cudaFree(cuda->filler.written);
    if (cuda->gate)
        cudaFreeHost(cuda->gate);
    if (cuda->streams.all_work)
        cudaEventDestroy(cuda->streams.all_work);
    if (cuda->stop)
        cudaEventDestroy(cuda->stop);
    if (cuda->start)
        cudaEventDestroy(cuda->start);
    if (cuda->own_stream)
        cudaStreamDestroy(cuda->own_stream);
}

/* After a kernel faults, every call of the process fails, even after cudaDeviceReset. */
static inline bool kp__cuda_is_ruined(void)
{
    return cudaDeviceSynchronize() != cudaSuccess;
}

static inline void kp__cuda_add_timers(kp__device *device)
{
    /* Beside 40 microseconds the events' own cost is small. No kernel takes much under 1.5, so that
     * length also keeps a batch within the 32 or so launches that fit behind the gate, however many
     * of them one iteration makes. */
    kp__timer *events = &device->timers[KP__GPU_TIME];
    events->enough_ns = 40e3;
    events->max_iterations = 16;
    events->max_timings = 16;
    events->can_gate = ((const kp__cuda_context *)device->context)->streams.context != NULL;
    events->measure_tick = kp__measure_tick;
    events->start = kp__events_start;
    events->stop = kp__events_stop;

    /* A batch would share one synchronise, which is part of what this instrument measures. */
    kp__timer *wall = &device->timers[KP__WALL_TIME];
    wall->tick_ns = device->clock.tick_ns;
    wall->max_iterations = 1;
    wall->start = kp__cuda_wall_start;
    wall->stop = kp__cuda_wall_stop;
}

static inline bool kp__cuda_means_busy(cudaError_t error)
{
    return error == cudaErrorDevicesUnavailable || error == cudaErrorDeviceAlreadyInUse ||
           error == cudaErrorMpsMaxClientsReached || error == cudaErrorMemoryAllocation;
}

/* The context lives in `pool`. Call device->close even after a failure. */
static inline void kp__cuda_open(kp__device *device, kp__pool *pool, kp__outcome *outcome)
{
    const kp__memory memory = {kp__cuda_alloc, kp__cuda_release, kp__cuda_copy, kp__cuda_fill};
    const kp__graph graph = {kp__graph_begin, kp__graph_end, kp__graph_replay, kp__graph_discard};
    device->context = kp__pool_alloc(pool, sizeof(kp__cuda_context));
    device->memory = memory;
    device->graph = graph;
    device->settle = kp__cuda_settle;
    device->blame = kp__cuda_blame;
    device->is_ruined = kp__cuda_is_ruined;
    device->close = kp__cuda_close;

    cudaError_t error = kp__cuda_acquire(device);
    kp__cuda_add_timers(device);
    if (kp__cuda_means_busy(error))
        kp__end_with(outcome, KP__FAILED_BUSY, "the GPU has no room for this process: %s (%s)",
                     cudaGetErrorString(error), cudaGetErrorName(error));
    else if (kp__cuda_ok(error, "opening the GPU", outcome))
        kp__cuda_describe(device);
}
#endif
