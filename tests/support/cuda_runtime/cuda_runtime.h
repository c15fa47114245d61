/* A stand-in for the part of the CUDA runtime that the harness uses, for a host C++ compiler. Its
 * types and signatures are those of CUDA's own header. standin.h describes the model. */
#pragma once

#include <cstdint>
#include <functional>

#include <cuda_runtime_api.h>

/* Device code runs unchanged, one thread after another. */
namespace standin
{
void launch_threads(const char *name, unsigned blocks, unsigned threads, cudaStream_t stream,
                    const void *argument, const std::function<void()> &thread);

template <typename Argument> const void *as_pointer(const Argument & /*argument*/)
{
    return nullptr;
}

template <typename Target> const void *as_pointer(Target *argument)
{
    return argument;
}
} // namespace standin

extern uint3 threadIdx, blockIdx, blockDim, gridDim;
long long clock64();
/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
uint64_t kp__gpu_now_ns();
void __trap();
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

#define KP__LAUNCH(kernel, blocks, threads, stream, argument)                                \
    standin::launch_threads(#kernel, blocks, threads, stream, standin::as_pointer(argument), \
                            [copy = (argument)] { kernel(copy); })
