/* Holding back and awaiting all of a context's streams, since nothing tells which ones a benchmark
 * uses. Only the driver has calls for that, from CUDA 12.5. They are looked up through the runtime,
 * so that a program needs neither the driver's header nor its library to link. */
#pragma once

#include "cuda_memory.h"

#if KP_CUDA
enum { KP__ALL_STREAMS_VERSION = 12050 };

/* A CUresult has the number of the cudaError_t that means the same. */
typedef cudaError_t kp__context_call(void *context, cudaEvent_t event);

typedef struct {
    void *context; /* NULL with an older driver. */
    kp__context_call *wait_event, *record_event;
    cudaEvent_t all_work;
} kp__all_streams;

static inline cudaError_t kp__find_in_driver(void **out, const char *name)
{
#if CUDART_VERSION >= 12050
    cudaError_t error = cudaGetDriverEntryPointByVersion(name, out, KP__ALL_STREAMS_VERSION,
                                                         cudaEnableDefault, NULL);
#else
    /* This runtime finds nothing newer than itself, so the driver's own look-up is asked. */
    cudaError_t (*find)(const char *, void **, int, uint64_t, void *) = NULL;
    cudaError_t error =
        cudaGetDriverEntryPoint("cuGetProcAddress", (void **)&find, cudaEnableDefault, NULL);
    if (!error && find)
        error = find(name, out, KP__ALL_STREAMS_VERSION, 0, NULL);
#endif
    return error || *out ? error : cudaErrorSymbolNotFound;
}

/* For the current context. `streams` must be zeroed. */
static inline cudaError_t kp__open_all_streams(kp__all_streams *streams)
{
    cudaError_t (*get_context)(void **) = NULL;
    int version = 0;
    cudaError_t error = cudaDriverGetVersion(&version);
    if (error || version < KP__ALL_STREAMS_VERSION)
        return error;
    error = kp__find_in_driver((void **)&get_context, "cuCtxGetCurrent");
    if (!error)
        error = kp__find_in_driver((void **)&streams->wait_event, "cuCtxWaitEvent");
    if (!error)
        error = kp__find_in_driver((void **)&streams->record_event, "cuCtxRecordEvent");
    if (!error)
        error = cudaEventCreateWithFlags(&streams->all_work, cudaEventDisableTiming);
    return error ? error : get_context(&streams->context);
}

/* What is queued from now on, on any stream, waits for `event`. */
static inline cudaError_t kp__hold_all_streams(const kp__all_streams *streams, cudaEvent_t event)
{
    return streams->wait_event(streams->context, event);
}

/* `stream` waits for all that has been queued. With an older driver the host has to. */
static inline cudaError_t kp__join_all_streams(const kp__all_streams *streams, cudaStream_t stream)
{
    if (!streams->context)
        return cudaDeviceSynchronize();
    cudaError_t error = streams->record_event(streams->context, streams->all_work);
    return error ? error : cudaStreamWaitEvent(stream, streams->all_work, 0);
}
#endif
