/* Device memory and mapped host memory. */
#include <cstring>

#include <sys/mman.h>

#include "internal.h"

using namespace standin;

cudaError_t cudaMalloc(void **pointer, size_t bytes)
{
    if (cudaError_t refusal = refuse_in_capture())
        return refusal;
    size_t used_bytes = 0, total_bytes = runtime().machine.memory_bytes;
    for (auto [other, other_bytes] : context().device_memory)
        used_bytes += other_bytes;
    if (context().fault)
        return answer(context().fault);
    if (used_bytes > total_bytes || bytes > total_bytes - used_bytes)
        return answer(cudaErrorMemoryAllocation);
    void *mapping = mmap(nullptr, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED)
        return answer(cudaErrorMemoryAllocation);
    context().device_memory[mapping] = bytes;
    *pointer = mapping;
    tell_cupti("standin_cupti_memory", (int64_t)bytes);
    return cudaSuccess;
}

cudaError_t cudaFree(void *pointer)
{
    if (cudaError_t refusal = refuse_in_capture())
        return refusal;
    cudaError_t error = drain();
    if (!context().device_memory.count(pointer))
        return answer(cudaErrorInvalidValue);
    tell_cupti("standin_cupti_memory", -(int64_t)context().device_memory[pointer]);
    munmap(pointer, context().device_memory[pointer]);
    context().device_memory.erase(pointer);
    return error;
}

cudaError_t cudaHostAlloc(void **pointer, size_t bytes, unsigned flags)
{
    if (cudaError_t refusal = refuse_in_capture())
        return refusal;
    if (flags != cudaHostAllocMapped)
        return answer(cudaErrorInvalidValue);
    std::vector<char> memory(bytes, 1); /* CUDA does not promise zeros. */
    *pointer = memory.data();
    context().mapped_memory[*pointer] = std::move(memory);
    return cudaSuccess;
}

cudaError_t cudaHostGetDevicePointer(void **on_device, void *on_host, unsigned /*flags*/)
{
    *on_device = on_host;
    return answer(context().mapped_memory.count(on_host) ? cudaSuccess : cudaErrorInvalidValue);
}

cudaError_t cudaFreeHost(void *pointer)
{
    if (cudaError_t refusal = refuse_in_capture())
        return refusal;
    drain();
    return answer(context().mapped_memory.erase(pointer) ? cudaSuccess : cudaErrorInvalidValue);
}

cudaError_t cudaMemset(void *pointer, int value, size_t bytes)
{
    return cudaMemsetAsync(pointer, value, bytes, nullptr);
}

cudaError_t cudaMemsetAsync(void *pointer, int value, size_t bytes, cudaStream_t stream)
{
    return enqueue("memset", stream, [=](int64_t at_ns) {
        memset(pointer, value, bytes);
        if (bytes >= runtime().machine.cache_bytes)
            context().cached.clear();
        tell_cupti("standin_cupti_memset", int64_t{20000}, bytes);
        return at_ns + 20000;
    });
}

cudaError_t cudaMemcpy(void *to, const void *from, size_t bytes, cudaMemcpyKind /*kind*/)
{
    cudaError_t error = enqueue("memcpy", nullptr, [=](int64_t at_ns) {
        memcpy(to, from, bytes);
        const int to_device = 1, to_host = 2;
        tell_cupti("standin_cupti_copy", context().device_memory.count(to) ? to_device : to_host,
                   int64_t{10000}, bytes);
        return at_ns + 10000;
    });
    return error ? error : drain();
}
