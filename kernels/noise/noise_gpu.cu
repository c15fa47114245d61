/* The formulas of noise.h, and rain: a copy by the same engine, and then a thread for each drop. */
#include "noise/noise.h"
#include "noise/rain.h"
#include "pointwise/engine.cuh"

NOISE_LIST(POINTWISE_KERNEL)

namespace
{

constexpr int RAIN_BLOCKS = 8; /* For a plane. The host does not know how many drops it has. */

struct rain_background {
    using share = share_VALUES;
    __device__ static void apply(share &, const void *, int, plane_shape)
    {
    }
};

__global__ void __launch_bounds__(POINTWISE_THREADS) rain_drops(operation_call call)
{
    const rain_parameters given = static_cast<const rain_parameters *>(call.parameters)[blockIdx.z];
    float *plane = tensor_plane(call.out, blockIdx.z, blockIdx.y);
    for (int drop = blockIdx.x * POINTWISE_THREADS + threadIdx.x; drop < given.number_of_drops;
         drop += RAIN_BLOCKS * POINTWISE_THREADS) {
        float *start = plane + rain_drop_start(given, call.in, drop);
        /* Drops cross, and plain stores to one place would be a race even of equal values. */
        for (int step = 0; step < rain_drop_length(given); step++)
            atomicExch(start + rain_drop_offset(given, call.in, step), RAIN_GRAY);
    }
}

} // namespace

void rain_gpu(const operation_call *call, gpu_stream stream)
{
    pointwise_launch<rain_background>(call, stream);
    dim3 grid(RAIN_BLOCKS, call->in.channels, call->in.count);
    LAUNCH(rain_drops, grid, POINTWISE_THREADS, 0, stream, *call);
}
