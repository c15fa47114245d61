/* The driver's calls for all of a context's streams, and their look-up through the runtime. */
#include "internal.h"

using namespace standin;

namespace
{

/* Like work, these calls take effect in the order queued, but they belong to no stream. */
cudaError_t enqueue_for_context(const char *call, const void *handle, cudaEvent_t event,
                                const std::function<void()> &effect)
{
    if (handle != &context())
        return cudaErrorDeviceUninitialized; /* CUDA_ERROR_INVALID_CONTEXT */
    if (!context().events.count(event))
        return cudaErrorInvalidResourceHandle;
    if (cudaError_t refusal = refuse_in_capture())
        return refusal;
    return enqueue(call, &context().no_stream, [effect](int64_t at_ns) {
        effect();
        return at_ns;
    });
}

cudaError_t get_current(void **handle)
{
    *handle = &context();
    return cudaSuccess;
}

cudaError_t wait_event(void *handle, cudaEvent_t event)
{
    return enqueue_for_context("hold_all", handle, event,
                               [event] { context().held_until_ns = event->reached_ns; });
}

cudaError_t record_event(void *handle, cudaEvent_t event)
{
    return enqueue_for_context("record_all", handle, event,
                               [event] { event->reached_ns = context().busy_until_ns; });
}

} // namespace

cudaError_t cudaGetDriverEntryPointByVersion(const char *symbol, void **function,
                                             unsigned int version, unsigned long long /*flags*/,
                                             cudaDriverEntryPointQueryResult * /*status*/)
{
    const std::string name = symbol;
    if ((int)version > machine().driver_version)
        return answer(cudaErrorInvalidValue);
    *function = nullptr;
    if (name == "cuCtxGetCurrent")
        *function = (void *)get_current;
    if (name == "cuCtxWaitEvent" && version >= 12050)
        *function = (void *)wait_event;
    if (name == "cuCtxRecordEvent" && version >= 12050)
        *function = (void *)record_event;
    return cudaSuccess;
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned /*flags*/)
{
    if (!context().events.count(event))
        return answer(cudaErrorInvalidResourceHandle);
    return enqueue("join", stream,
                   [event](int64_t at_ns) { return std::max(at_ns, event->reached_ns); });
}
