/*
 * What the operations on histograms share. The first pass cuts a region into slices, one for each
 * block, and merges what the blocks find. The second maps pixels. Both move a chunk at a time: 16
 * values for each thread, all loaded before any is used.
 */
#pragma once

#include "common/quad.cuh"
#include "histograms/histogram.h"

namespace passes
{

constexpr int THREADS = HISTOGRAM_THREADS;
constexpr int WARPS = THREADS / WARP_LANES;
constexpr int QUADS_IN_FLIGHT = 4;
constexpr int THREAD_VALUES = QUADS_IN_FLIGHT * QUAD_PIXELS;
constexpr int CHUNK_VALUES = THREADS * THREAD_VALUES;
constexpr int SLICE_VALUES = 4 * CHUNK_VALUES;

using chunk = float[THREAD_VALUES];

/* Whether a run that starts at `first` consists of whole, aligned quads. */
__device__ inline bool is_in_quads(const float *first, int size)
{
    return reinterpret_cast<uintptr_t>(first) % sizeof(float4) == 0 && size % QUAD_PIXELS == 0;
}

/* A region is `size` values, which `address` finds by number. This one is a whole plane. */
struct plane_region {
    const float *values;
    int size;
    bool in_quads;

    __device__ plane_region(tensor in, int plane)
        : values(tensor_plane(in, 0, plane)), size(tensor_plane_size(in)),
          in_quads(is_in_quads(values, size))
    {
    }

    __device__ const float *address(int position) const
    {
        return values + position;
    }
};

/* Which value of its region this thread holds at `index`, in the chunk that starts at `first`. */
__device__ inline int position_of(int first, int index)
{
    return first + (index / QUAD_PIXELS * THREADS + threadIdx.x) * QUAD_PIXELS +
           index % QUAD_PIXELS;
}

/* Positions past the end repeat values of the region, so that no load needs a branch. */
template <typename Region>
__device__ inline void load_chunk(chunk &values, const Region &region, int first)
{
    if (!region.in_quads) {
#pragma unroll
        for (int i = 0; i < THREAD_VALUES; i++)
            values[i] = __ldg(region.address(min_int(position_of(first, i), region.size - 1)));
        return;
    }
#pragma unroll
    for (int i = 0; i < THREAD_VALUES; i += QUAD_PIXELS) {
        int position = min_int(position_of(first, i), region.size - QUAD_PIXELS);
        float4 loaded = load_quad(region.address(position));
#pragma unroll
        for (int j = 0; j < QUAD_PIXELS; j++)
            values[i + j] = quad_pixel(loaded, j);
    }
}

/* Calls `visit` with each value of slice blockIdx.x that falls to this thread. */
template <typename Region, typename Visit>
__device__ inline void visit_slice(const Region &region, const Visit &visit)
{
    const int start = blockIdx.x * SLICE_VALUES;
    const int end = min_int(start + SLICE_VALUES, region.size);
#pragma unroll 1
    for (int first = start; first < end; first += CHUNK_VALUES) {
        chunk values;
        load_chunk(values, region, first);
        if (first + CHUNK_VALUES <= end) {
#pragma unroll
            for (float value : values)
                visit(value);
            continue;
        }
#pragma unroll
        for (int i = 0; i < THREAD_VALUES; i++)
            if (position_of(first, i) < end)
                visit(values[i]);
    }
}

/*
 * How many blocks summarise a region. Several merge their findings into `summaries` by atomics, so
 * this queues the clearing of those. A lone block needs none, which spares small images a
 * step.
 */
inline unsigned prepare_slices(int region_size, void *summaries, size_t bytes, gpu_stream stream)
{
    unsigned slices = divide_up(region_size, SLICE_VALUES);
    if (slices > 1)
        cudaMemsetAsync(summaries, 0, bytes, stream);
    return slices;
}

/*
 * The slice's count of bin threadIdx.x. Each warp counts in a histogram of its own, so that it
 * never waits for another's atomics.
 */
template <typename Region> __device__ inline unsigned count_slice(const Region &region)
{
    __shared__ bin_counts of_warp[WARPS];
    const int bin = threadIdx.x;
    for (bin_counts &histogram : of_warp)
        histogram.counts[bin] = 0;
    __syncthreads();

    unsigned *own = of_warp[threadIdx.x / WARP_LANES].counts;
    visit_slice(region, [&](float value) { atomicAdd(own + histogram_bin(value), 1U); });
    __syncthreads();

    unsigned count = 0;
    for (const bin_counts &histogram : of_warp)
        count += histogram.counts[bin];
    return count;
}

struct running_sum {
    int up_to; /* Of this thread's count and those before it. */
    int total;
};

/* All of a block's threads call this, and only once in a kernel. */
__device__ inline running_sum sum_bins(int count)
{
    __shared__ int of_warp[WARPS];
    const int lane = threadIdx.x % WARP_LANES;
    const int warp = threadIdx.x / WARP_LANES;
#pragma unroll
    for (int distance = 1; distance < WARP_LANES; distance *= 2) {
        int before = __shfl_sync(ALL_LANES, count, max_int(lane - distance, 0));
        count += lane >= distance ? before : 0;
    }
    if (lane == WARP_LANES - 1)
        of_warp[warp] = count;
    __syncthreads();

    running_sum sum = {count, 0};
#pragma unroll
    for (int other = 0; other < WARPS; other++) {
        sum.up_to += other < warp ? of_warp[other] : 0;
        sum.total += of_warp[other];
    }
    return sum;
}

/* Writes a quad, or as much of it as fits in the `size` values from `first` on. */
__device__ inline void store_run(float *first, int size, float4 values)
{
    store_quad<float>(image{first, PIXEL_F32, 1, size, 0}, 0, values);
}

/* The second pass starts with the last plane, which the first has left in the L2 cache. */
__device__ inline int plane_to_map()
{
    return gridDim.y - 1 - blockIdx.y;
}

inline dim3 chunk_grid(tensor in)
{
    return dim3(divide_up(tensor_plane_size(in), CHUNK_VALUES), in.count * in.channels);
}

/* Maps a chunk. `prepare` gives the function for a pixel, and runs while the loads are in flight.
 */
template <typename Prepare>
__device__ inline void map_chunk(const operation_call &call, const Prepare &prepare)
{
    const plane_region in(call.in, plane_to_map());
    const int first = blockIdx.x * CHUNK_VALUES;
    chunk values;
    load_chunk(values, in, first);
    const auto map = prepare(plane_to_map());

    float *out = tensor_plane(call.out, 0, plane_to_map());
#pragma unroll
    for (int i = 0; i < THREAD_VALUES; i += QUAD_PIXELS) {
        const int position = position_of(first, i);
        float4 mapped =
            make_float4(map(values[i]), map(values[i + 1]), map(values[i + 2]), map(values[i + 3]));
        if (position < in.size)
            store_run(out + position, in.size - position, mapped);
    }
}

} // namespace passes
