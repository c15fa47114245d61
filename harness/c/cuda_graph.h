/* Capturing a batch as a CUDA graph, and replaying it. */
#pragma once

#include "cuda_timers.h"

#if KP_CUDA
/* Like kp__cuda_ok, with advice where the error is that a rule of capture was broken. */
static inline bool kp__capture_ok(cudaError_t error, kp__outcome *outcome)
{
    if (error >= cudaErrorStreamCaptureUnsupported && error <= cudaErrorStreamCaptureWrongThread)
        kp__end_with(outcome, KP__FAILED_ERROR,
                     "the loop's body cannot be captured in a graph: %s (%s); it must queue its "
                     "work on kp_stream, and not synchronise, allocate or use the default stream",
                     cudaGetErrorString(error), cudaGetErrorName(error));
    return kp__cuda_ok(error, "capturing the loop's body", outcome);
}

static inline void kp__graph_begin(kp_cuda_stream stream, kp__outcome *outcome)
{
    /* This mode refuses a cudaMalloc, which no replay would repeat, and spares other threads. */
    if (kp__cuda_wait("before the timed work", outcome))
        kp__capture_ok(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal), outcome);
}

static inline void kp__graph_instantiate(kp__device *device, cudaGraph_t graph,
                                         kp_cuda_stream stream, kp__outcome *outcome)
{
    const char *step = "preparing the graph";
    size_t node_count = 0;
    cudaGraphExec_t executable = NULL;
    if (kp__cuda_ok(cudaGraphGetNodes(graph, NULL, &node_count), step, outcome) && !node_count)
        kp__end_with(outcome, KP__FAILED_ERROR,
                     "the graph is empty: the loop's body queued no work on kp_stream");
    /* Unlike cudaGraphInstantiate, this has one signature in every version of CUDA. */
    if (outcome->status != KP__OK ||
        !kp__cuda_ok(cudaGraphInstantiateWithFlags(&executable, graph, 0), step, outcome))
        return;
    ((kp__cuda_context *)device->context)->graph = executable;
    if (kp__cuda_ok(cudaGraphUpload(executable, stream), step, outcome))
        kp__cuda_wait(step, outcome);
}

/* Whether any stream still had work. No call tells that, so this compares a wait for the device
 * with a second one, which has nothing to wait for. Errors are left for kp__cuda_wait. */
static inline bool kp__device_was_busy(const kp__device *device)
{
    const int64_t margin_ns = 10000, began_ns = device->clock.now_ns();
    cudaDeviceSynchronize();
    const int64_t idle_ns = device->clock.now_ns();
    cudaDeviceSynchronize();
    return idle_ns - began_ns > device->clock.now_ns() - idle_ns + margin_ns;
}

static inline void kp__graph_end(kp__device *device, kp_cuda_stream stream, kp__outcome *outcome)
{
    cudaGraph_t graph = NULL;
    device->saw_stray_work = false;
    /* The last error may say what the body did, where ending says only that it did something. */
    kp__capture_ok(cudaGetLastError(), outcome);
    if (!kp__capture_ok(cudaStreamEndCapture(stream, &graph), outcome))
        return;
    device->saw_stray_work = kp__device_was_busy(device);
    if (outcome->status == KP__OK)
        kp__graph_instantiate(device, graph, stream, outcome);
    cudaGraphDestroy(graph);
}

static inline void kp__graph_replay(kp__device *device, kp_cuda_stream stream, kp__outcome *outcome)
{
    const kp__cuda_context *cuda = (const kp__cuda_context *)device->context;
    kp__cuda_ok(cudaGraphLaunch(cuda->graph, stream), "replaying the graph", outcome);
}

static inline void kp__graph_discard(kp__device *device)
{
    kp__cuda_context *cuda = (kp__cuda_context *)device->context;
    if (cuda->graph)
        cudaGraphExecDestroy(cuda->graph);
    cuda->graph = NULL;
}
#endif
