/* A stand-in for libcuda's streams and events, in scripted time. Work starts once it is queued and
 * its stream is free. The host's clock moves only when it is told to, or waits for the GPU.
 *
 *   STANDIN_CUDA_TICK_NS   the step of the events' stamps
 */
#include "contexts.h"

struct CUevent_st {
    CUcontext context;
    bool has_timing, is_recorded, is_pending;
    double reached_ns;
};

double standin_host_ns;
int standin_resources;

static double later(double a_ns, double b_ns)
{
    return a_ns > b_ns ? a_ns : b_ns;
}

void standin_pass_time(double ns)
{
    watch_gate();
    standin_host_ns += ns;
}

static double idle_at_ns(CUcontext context)
{
    double ns = 0;
    for (size_t i = 0; i < STREAM_COUNT; i++)
        ns = later(ns, context->streams[i].busy_until_ns);
    return ns;
}

static double free_at_ns(CUcontext context, CUstream stream)
{
    if (!stream)
        return 0;
    double ns = stream->busy_until_ns;
    if (stream->blocking)
        ns = later(ns, context->streams[0].busy_until_ns);
    for (size_t i = 1; stream == context->streams && i < STREAM_COUNT; i++)
        if (context->streams[i].blocking)
            ns = later(ns, context->streams[i].busy_until_ns);
    return ns;
}

void run_queue(CUcontext context)
{
    watch_gate();
    for (size_t i = 0; i < context->queued; i++) {
        const operation *work = &context->queue[i];
        double end_ns = work->run(work, later(work->queued_ns, free_at_ns(context, work->stream)));
        if (work->stream)
            work->stream->busy_until_ns = end_ns;
    }
    context->queued = 0;
    standin_host_ns = later(standin_host_ns, idle_at_ns(context));
}

void queue_on_context(CUcontext context, operation work)
{
    if (context->queued == QUEUE_LENGTH) /* As on a card, a full queue makes the launch wait. */
        run_queue(context);
    work.queued_ns = standin_host_ns;
    context->queue[context->queued++] = work;
}

CUresult queue_on_stream(CUstream stream, operation work)
{
    CUcontext context = active_context();
    if (!context)
        return CUDA_ERROR_INVALID_CONTEXT;
    if (stream && stream->context != context)
        return CUDA_ERROR_INVALID_HANDLE;
    work.stream = stream ? stream : context->streams;
    queue_on_context(context, work);
    return CUDA_SUCCESS;
}

CUresult cuStreamCreate(CUstream *phStream, unsigned Flags)
{
    CUcontext context = active_context();
    if (!context)
        return CUDA_ERROR_INVALID_CONTEXT;
    if (context->streams_made + 1 == STREAM_COUNT)
        return CUDA_ERROR_OUT_OF_MEMORY;
    *phStream = &context->streams[++context->streams_made];
    (*phStream)->context = context;
    (*phStream)->blocking = !(Flags & CU_STREAM_NON_BLOCKING);
    return CUDA_SUCCESS;
}

CUresult cuEventCreate(CUevent *phEvent, unsigned Flags)
{
    if (!active_context())
        return CUDA_ERROR_INVALID_CONTEXT;
    if (!(*phEvent = calloc(1, sizeof **phEvent)))
        return CUDA_ERROR_OUT_OF_MEMORY;
    (*phEvent)->context = active_context();
    (*phEvent)->has_timing = !(Flags & CU_EVENT_DISABLE_TIMING);
    standin_resources++;
    return CUDA_SUCCESS;
}

CUresult cuEventDestroy(CUevent hEvent)
{
    if (hEvent->is_pending)
        run_queue(hEvent->context);
    free(hEvent);
    standin_resources--;
    return CUDA_SUCCESS;
}

/* As on the cards with a coarse tick, what follows a stamp starts on the tick. */
static double stamp(const operation *work, double start_ns)
{
    const cuuint64_t tick_ns = setting("STANDIN_CUDA_TICK_NS", 32);
    CUevent event = work->object;
    if (!work->stream)
        start_ns = later(start_ns, idle_at_ns(event->context));
    if (event->has_timing) {
        cuuint64_t ticks = ((cuuint64_t)start_ns + tick_ns - 1) / tick_ns;
        start_ns = (double)(ticks * tick_ns);
    }
    event->is_pending = false;
    return event->reached_ns = start_ns;
}

CUresult cuEventRecord(CUevent hEvent, CUstream hStream)
{
    if (hEvent->context != active_context())
        return active_context() ? CUDA_ERROR_INVALID_HANDLE : CUDA_ERROR_INVALID_CONTEXT;
    CUresult result = queue_on_stream(hStream, (operation){.run = stamp, .object = hEvent});
    if (result == CUDA_SUCCESS)
        hEvent->is_recorded = hEvent->is_pending = true;
    return result;
}

CUresult cuCtxRecordEvent(CUcontext hCtx, CUevent hEvent)
{
    if (hEvent->context != hCtx)
        return CUDA_ERROR_INVALID_HANDLE;
    queue_on_context(hCtx, (operation){.run = stamp, .object = hEvent});
    hEvent->is_recorded = hEvent->is_pending = true;
    return CUDA_SUCCESS;
}

static double wait_for_event(const operation *work, double start_ns)
{
    CUevent event = work->object;
    for (size_t i = 0; !work->stream && i < STREAM_COUNT; i++) {
        CUstream stream = &event->context->streams[i];
        stream->busy_until_ns = later(stream->busy_until_ns, event->reached_ns);
    }
    return later(start_ns, event->reached_ns);
}

CUresult cuStreamWaitEvent(CUstream hStream, CUevent hEvent, unsigned Flags)
{
    if (Flags)
        return CUDA_ERROR_INVALID_VALUE;
    return queue_on_stream(hStream, (operation){.run = wait_for_event, .object = hEvent});
}

CUresult cuCtxWaitEvent(CUcontext hCtx, CUevent hEvent)
{
    if (hEvent->context != hCtx) /* CUDA allows it, but nothing here needs it. */
        return CUDA_ERROR_NOT_SUPPORTED;
    queue_on_context(hCtx, (operation){.run = wait_for_event, .object = hEvent});
    return CUDA_SUCCESS;
}

/* The first version, which drivers before CUDA 12.8 have too. */
#undef cuEventElapsedTime
CUresult cuEventElapsedTime(float *pMilliseconds, CUevent hStart, CUevent hEnd);
CUresult cuEventElapsedTime(float *pMilliseconds, CUevent hStart, CUevent hEnd)
{
    if (!hStart->is_recorded || !hEnd->is_recorded || !hStart->has_timing || !hEnd->has_timing)
        return CUDA_ERROR_INVALID_HANDLE;
    if (hStart->is_pending || hEnd->is_pending)
        return CUDA_ERROR_NOT_READY;
    *pMilliseconds = (float)((hEnd->reached_ns - hStart->reached_ns) / 1e6);
    return CUDA_SUCCESS;
}
