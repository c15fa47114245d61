#include "baseline/copy.h"

#include <cuda_runtime.h>

void copy_gpu(void *out, const void *in, size_t bytes, gpu_stream stream)
{
    cudaMemcpyAsync(out, in, bytes, cudaMemcpyDeviceToDevice, stream);
}
