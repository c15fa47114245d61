/* auto_contrast and equalize, which treat all the pixels of a plane alike. */
#include "histograms/passes.cuh"

namespace
{

using namespace passes;

/* Keys are in the same order as their floats. */
constexpr unsigned SIGN_BIT = 0x80000000U;

__device__ unsigned key_of(float value)
{
    unsigned bits = __float_as_uint(value);
    return bits & SIGN_BIT ? ~bits : bits | SIGN_BIT;
}

__device__ float value_of(unsigned key)
{
    return __uint_as_float(key & SIGN_BIT ? key ^ SIGN_BIT : ~key);
}

/* The first lane has the result. */
__device__ float warp_maximum(float value)
{
#pragma unroll
    for (int distance = WARP_LANES / 2; distance > 0; distance /= 2)
        value = fmaxf(value, __shfl_down_sync(ALL_LANES, value, distance));
    return value;
}

/* Both ends of the range are maxima: of the values, and of their negatives. */
__global__ void __launch_bounds__(THREADS)
    auto_contrast_range(contrast_workspace *ranges, tensor in)
{
    __shared__ float of_warp[2][WARPS];
    float highest = -INFINITY;
    float negated_lowest = -INFINITY;
    visit_slice(plane_region(in, blockIdx.y), [&](float value) {
        highest = fmaxf(highest, value);
        negated_lowest = fmaxf(negated_lowest, -value);
    });
    highest = warp_maximum(highest);
    negated_lowest = warp_maximum(negated_lowest);
    if (threadIdx.x % WARP_LANES == 0) {
        of_warp[0][threadIdx.x / WARP_LANES] = highest;
        of_warp[1][threadIdx.x / WARP_LANES] = negated_lowest;
    }
    __syncthreads();
    if (threadIdx.x >= 2)
        return;

    float end = -INFINITY;
    for (float value : of_warp[threadIdx.x])
        end = fmaxf(end, value);
    contrast_workspace &range = ranges[blockIdx.y];
    unsigned *merged = threadIdx.x == 0 ? &range.highest : &range.negated_lowest;
    if (gridDim.x == 1)
        *merged = key_of(end);
    else
        atomicMax(merged, key_of(end));
}

__global__ void __launch_bounds__(THREADS) auto_contrast_map(operation_call call)
{
    map_chunk(call, [&](int plane) {
        contrast_workspace range = static_cast<const contrast_workspace *>(call.workspace)[plane];
        float lowest = -value_of(range.negated_lowest);
        float scale = 1 / (value_of(range.highest) - lowest + CONTRAST_EPSILON);
        return [=](float value) { return fminf((value - lowest) * scale, 1); };
    });
}

__global__ void __launch_bounds__(THREADS) equalize_count(bin_counts *histograms, tensor in)
{
    unsigned count = count_slice(plane_region(in, blockIdx.y));
    unsigned *merged = histograms[blockIdx.y].counts + threadIdx.x;
    if (gridDim.x == 1)
        *merged = count;
    else
        atomicAdd(merged, count);
}

/* Every block makes the table again, behind its loads, which spares a launch. */
__global__ void __launch_bounds__(THREADS) equalize_map(operation_call call)
{
    __shared__ float table[HISTOGRAM_BINS];
    __shared__ int shared_step;
    map_chunk(call, [&](int plane) {
        int count = static_cast<const bin_counts *>(call.workspace)[plane].counts[threadIdx.x];
        running_sum sum = sum_bins(count);
        int below = sum.up_to - count;
        if (count > 0 && sum.up_to == sum.total) /* The highest bin in use. */
            shared_step = below / HISTOGRAM_TOP_LEVEL;
        __syncthreads();
        int step = shared_step;
        table[threadIdx.x] = equalized(below, max_int(step, 1));
        __syncthreads();
        return [step](float value) { return step > 0 ? table[histogram_level(value)] : value; };
    });
}

template <typename Summary>
void launch(void (*summarise)(Summary *, tensor), void (*map)(operation_call),
            const operation_call *call, gpu_stream stream)
{
    const tensor in = call->in;
    const int planes = in.count * in.channels;
    auto *summaries = static_cast<Summary *>(call->workspace);
    dim3 slices(prepare_slices(tensor_plane_size(in), summaries, planes * sizeof(Summary), stream),
                planes);
    LAUNCH(summarise, slices, THREADS, 0, stream, summaries, in);
    LAUNCH(map, chunk_grid(in), THREADS, 0, stream, *call);
}

} // namespace

void auto_contrast_gpu(const operation_call *call, gpu_stream stream)
{
    launch(auto_contrast_range, auto_contrast_map, call, stream);
}

void equalize_gpu(const operation_call *call, gpu_stream stream)
{
    launch(equalize_count, equalize_map, call, stream);
}
