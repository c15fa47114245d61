/* A stand-in for libcuda's memory, and for the L2 cache. Device memory is only addresses.
 *
 *   STANDIN_CUDA_ALLOC   the code that cuMemAlloc gives; 2 is a full card
 */
#include "contexts.h"

enum { CACHE_BYTES = 50 << 20 };
static const CUdeviceptr first_address = 1ull << 40;

static enum { BENCHMARK_DATA, OTHER_DATA, OTHER_DIRTY_DATA } cache;
static double used_until_ns;

void stream_through_cache(size_t bytes, bool writes, double start_ns)
{
    if (bytes >= CACHE_BYTES && start_ns >= used_until_ns)
        cache = writes ? OTHER_DIRTY_DATA : OTHER_DATA;
}

/* Writing back dirty lines costs as much again as the misses. */
double use_cache(double warm_end_ns, double miss_ns)
{
    double lost_ns = cache == BENCHMARK_DATA ? 0 : cache == OTHER_DATA ? miss_ns : 2 * miss_ns;
    cache = BENCHMARK_DATA;
    return used_until_ns = warm_end_ns + lost_ns;
}

CUresult cuDeviceGetAttribute(int *pi, CUdevice_attribute attrib, CUdevice dev)
{
    if (dev != 0 || attrib != CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE)
        return dev ? CUDA_ERROR_INVALID_DEVICE : CUDA_ERROR_INVALID_VALUE;
    *pi = CACHE_BYTES;
    return CUDA_SUCCESS;
}

CUresult cuMemAlloc(CUdeviceptr *dptr, size_t bytesize)
{
    static size_t allocated;
    if (!active_context())
        return CUDA_ERROR_INVALID_CONTEXT;
    CUresult result = (CUresult)setting("STANDIN_CUDA_ALLOC", 0);
    if (result == CUDA_SUCCESS) {
        *dptr = first_address + allocated;
        allocated += bytesize;
        standin_resources++;
    }
    return result;
}

CUresult cuMemFree(CUdeviceptr dptr)
{
    if (!active_context())
        return CUDA_ERROR_INVALID_CONTEXT;
    if (dptr < first_address)
        return CUDA_ERROR_INVALID_VALUE;
    standin_resources--;
    return CUDA_SUCCESS;
}

CUresult cuMemHostAlloc(void **pp, size_t bytesize, unsigned Flags)
{
    if (!active_context())
        return CUDA_ERROR_INVALID_CONTEXT;
    if (Flags != CU_MEMHOSTALLOC_DEVICEMAP)
        return CUDA_ERROR_NOT_SUPPORTED;
    if (!(*pp = malloc(bytesize)))
        return CUDA_ERROR_OUT_OF_MEMORY;
    standin_resources++;
    return CUDA_SUCCESS;
}

CUresult cuMemHostGetDevicePointer(CUdeviceptr *pdptr, void *p, unsigned Flags)
{
    *pdptr = (uintptr_t)p;
    return Flags ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS;
}

CUresult cuMemFreeHost(void *p)
{
    if (!active_context())
        return CUDA_ERROR_INVALID_CONTEXT;
    run_queue(active_context());
    free(p);
    standin_resources--;
    return CUDA_SUCCESS;
}

static double fill(const operation *work, double start_ns)
{
    stream_through_cache(work->numbers[0], true, start_ns);
    return start_ns + (double)work->numbers[0] / 2000;
}

CUresult cuMemsetD8Async(CUdeviceptr dstDevice, unsigned char uc, size_t N, CUstream hStream)
{
    (void)uc;
    if (dstDevice < first_address)
        return CUDA_ERROR_INVALID_VALUE;
    return queue_on_stream(hStream, (operation){.run = fill, .numbers = {N}});
}
