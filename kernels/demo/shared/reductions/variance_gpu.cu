/* Variance in CUDA, a column for each thread. Neighbouring threads read neighbouring floats. */
#include "common/launch.cuh"
#include "reductions/column.h"

constexpr int THREADS = 256;

static __global__ void variance_columns(float *out, const float *in, variance_shape shape)
{
    int output = blockIdx.x * THREADS + threadIdx.x;
    if (output < variance_outputs(shape))
        out[output] =
            column_variance(in + variance_first_input(shape, output), shape.inner, shape.length);
}

size_t variance_workspace_bytes(variance_shape)
{
    return 0;
}

void variance_gpu(float *out, const float *in, variance_shape shape, void *, gpu_stream stream)
{
    LAUNCH(variance_columns, divide_up(variance_outputs(shape), THREADS), THREADS, 0, stream, out,
           in, shape);
}
