/* A stand-in for the part of libcuda.so.1 that keeps the primary context. The only work that it
 * queues is host functions, and they run when the context is synchronised.
 *
 *   STANDIN_CUDA_CREATE        the code that making the context gives
 *   STANDIN_CUDA_SYNCHRONIZE   the code that cuCtxSynchronize gives; 700 is a kernel's fault
 */
#include <cuda.h>

#include "cards.h"

enum { STACK_DEPTH = 8, QUEUE_LENGTH = 1024 };

static struct CUctx_st {
    unsigned users;
    size_t queued;
    struct {
        CUhostFn function;
        void *data;
    } queue[QUEUE_LENGTH];
} primary;

static _Thread_local CUcontext stack[STACK_DEPTH];
static _Thread_local size_t depth;

CUresult cuDevicePrimaryCtxGetState(CUdevice dev, unsigned *flags, int *active)
{
    *flags = 0;
    *active = primary.users > 0;
    return dev == 0 ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *pctx, CUdevice dev)
{
    if (dev != 0)
        return CUDA_ERROR_INVALID_DEVICE;
    CUresult result = primary.users ? CUDA_SUCCESS : (CUresult)setting("STANDIN_CUDA_CREATE", 0);
    if (result == CUDA_SUCCESS) {
        primary.users++;
        *pctx = &primary;
    }
    return result;
}

CUresult cuDevicePrimaryCtxRelease(CUdevice dev)
{
    if (dev != 0 || primary.users == 0)
        return dev ? CUDA_ERROR_INVALID_DEVICE : CUDA_ERROR_INVALID_CONTEXT;
    primary.users--;
    return CUDA_SUCCESS;
}

CUresult cuCtxPushCurrent(CUcontext ctx)
{
    if (ctx != &primary || depth == STACK_DEPTH)
        return CUDA_ERROR_INVALID_VALUE;
    stack[depth++] = ctx;
    return CUDA_SUCCESS;
}

CUresult cuCtxGetCurrent(CUcontext *pctx)
{
    *pctx = depth ? stack[depth - 1] : NULL;
    return CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent(CUcontext *pctx)
{
    if (depth == 0)
        return CUDA_ERROR_INVALID_CONTEXT;
    depth--;
    if (pctx)
        *pctx = stack[depth];
    return CUDA_SUCCESS;
}

static void run_queue(void)
{
    for (size_t i = 0; i < primary.queued; i++)
        primary.queue[i].function(primary.queue[i].data);
    primary.queued = 0;
}

CUresult cuLaunchHostFunc(CUstream hStream, CUhostFn fn, void *userData)
{
    if (hStream)
        return CUDA_ERROR_INVALID_HANDLE;
    if (depth == 0 || primary.users == 0)
        return CUDA_ERROR_INVALID_CONTEXT;
    if (primary.queued == QUEUE_LENGTH) /* As on a card, a full queue makes the launch wait. */
        run_queue();
    primary.queue[primary.queued].function = fn;
    primary.queue[primary.queued++].data = userData;
    return CUDA_SUCCESS;
}

CUresult cuCtxSynchronize(void)
{
    if (depth == 0 || primary.users == 0)
        return CUDA_ERROR_INVALID_CONTEXT;
    run_queue();
    return (CUresult)setting("STANDIN_CUDA_SYNCHRONIZE", 0);
}
