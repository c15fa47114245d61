/* A stand-in for the part of libcuda.so.1 that keeps contexts: the primary one, and one other.
 *
 *   STANDIN_CUDA_CREATE        the code that making the primary context gives
 *   STANDIN_CUDA_SYNCHRONIZE   the code that cuCtxSynchronize gives; 700 is a kernel's fault
 */
#include "contexts.h"

enum { STACK_DEPTH = 8 };

static struct CUctx_st primary, other;

static _Thread_local CUcontext stack[STACK_DEPTH];
static _Thread_local size_t depth;

CUcontext active_context(void)
{
    return depth && stack[depth - 1]->users ? stack[depth - 1] : NULL;
}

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
    if ((ctx != &primary && ctx != &other) || depth == STACK_DEPTH)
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

CUresult cuCtxCreate(CUcontext *pctx, CUctxCreateParams *params, unsigned flags, CUdevice dev)
{
    if (params || flags || dev != 0 || other.users)
        return CUDA_ERROR_INVALID_VALUE;
    other.users = 1;
    *pctx = &other;
    return cuCtxPushCurrent(&other);
}

CUresult cuCtxGetDevice(CUdevice *device)
{
    *device = 0;
    return active_context() ? CUDA_SUCCESS : CUDA_ERROR_INVALID_CONTEXT;
}

CUresult cuCtxSynchronize(void)
{
    if (!active_context())
        return CUDA_ERROR_INVALID_CONTEXT;
    run_queue(active_context());
    return (CUresult)setting("STANDIN_CUDA_SYNCHRONIZE", 0);
}
