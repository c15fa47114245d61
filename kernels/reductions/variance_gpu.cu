/*
 * Variance in one pass over device memory, in single precision. Each value is taken relative to
 * the first of its column, because a running mean of large floats is too coarse for Welford's
 * method alone.
 *
 * A slab is the length x inner matrix of one outer index. A block lays its threads over a slab's
 * rows as they lie in memory, so reads coalesce however narrow the slab is. When there are too few
 * slabs to fill the GPU, several blocks share one, and a second kernel merges their moments.
 * Of the suite's ten shapes, only 5x10000x2 and 5x100000x2 take that second launch.
 */
#include "common/quad.cuh"
#include "reductions/moments.cuh"
#include "reductions/variance.h"

namespace
{

constexpr int THREADS = 256;
constexpr int CHUNK = 8;            /* The rows that a thread loads before it uses any. */
constexpr int FILLING_BLOCKS = 512; /* About four for each multiprocessor of a large GPU. */
constexpr int MERGE_WAITS = 4;      /* About what the second launch costs, in waits for memory. */

/* How the slabs are dealt to blocks. */
struct partition {
    int threads_across; /* Threads side by side in a row. */
    int threads_down;   /* Rows that the block reads at once. */
    int strips;         /* Blocks side by side in a slab. */
    int splits;         /* Blocks above each other in a slab. */
};

partition partition_for(variance_shape shape, int columns_per_thread)
{
    int row_threads = shape.inner / columns_per_thread;
    partition parts = {};
    parts.strips = divide_up(row_threads, 2 * WARP_LANES);
    parts.threads_across = divide_up(row_threads, parts.strips);
    parts.threads_down = THREADS / parts.threads_across;

    /* A thread waits for memory once a chunk. Splits must save more waits than they cost. */
    int chunks = divide_up(shape.length, parts.threads_down * CHUNK);
    int splits = max_int(min_int(chunks, FILLING_BLOCKS / (shape.outer * parts.strips)), 1);
    parts.splits = chunks - divide_up(chunks, splits) > MERGE_WAITS ? splits : 1;
    return parts;
}

__device__ float unbiased(moments whole, variance_shape shape)
{
    return whole.squares / (shape.length - 1);
}

/* A column that fits in one chunk needs only one thread. */
__global__ void __launch_bounds__(THREADS)
    variance_short(float *out, const float *in, variance_shape shape)
{
    const unsigned output = blockIdx.x * THREADS + threadIdx.x;
    if (output >= static_cast<unsigned>(variance_outputs(shape)))
        return;
    const float *column = in + variance_first_input(shape, output);
    const float origin = __ldg(column);
    float values[CHUNK] = {};
#pragma unroll
    for (int i = 1; i < CHUNK; i++)
        values[i] = i < shape.length ? __ldg(column + static_cast<size_t>(i) * shape.inner) : 0;
#pragma unroll
    for (int i = 1; i < CHUNK; i++)
        values[i] -= origin;
    out[output] = unbiased(moments_of(values, shape.length), shape);
}

template <int COLUMNS> __device__ float4 load_columns(const float *first)
{
    return COLUMNS == 1 ? make_float4(__ldg(first), 0, 0, 0) : load_quad(first);
}

/* Adds `count` rows, `step` floats apart, to the moments of a thread's columns. */
template <int COLUMNS>
__device__ void add_chunk(moments (&totals)[COLUMNS], const float *first, size_t step, int count,
                          float4 origins)
{
    float4 rows[CHUNK];
#pragma unroll
    for (int i = 0; i < CHUNK; i++)
        rows[i] = i < count ? load_columns<COLUMNS>(first + i * step) : origins;
#pragma unroll
    for (int column = 0; column < COLUMNS; column++) {
        float values[CHUNK];
#pragma unroll
        for (int i = 0; i < CHUNK; i++)
            values[i] = quad_pixel(rows[i], column) - quad_pixel(origins, column);
        totals[column] = merge(totals[column], moments_of(values, count));
    }
}

/* Merges the threads that lie above each other in the block. Those of the top row get the results.
 */
template <int COLUMNS> __device__ void merge_down(moments (&totals)[COLUMNS], partition parts)
{
    __shared__ moments staged[COLUMNS][THREADS];
    const int thread = threadIdx.x;
    int stride = parts.threads_across;
    int rows = parts.threads_down;

    /* If a warp holds whole rows, it merges them itself and then counts as one row. */
    if (WARP_LANES % stride == 0) {
#pragma unroll
        for (int column = 0; column < COLUMNS; column++)
            totals[column] = merge_lanes(totals[column], stride);
        stride = WARP_LANES;
        rows = THREADS / WARP_LANES;
    }

    /* The lower half of the rows hands over to the upper half. No slot is written twice. */
    const int row = thread / stride;
    while (rows > 1) {
        const int kept = divide_up(rows, 2);
#pragma unroll
        for (int column = 0; column < COLUMNS; column++)
            if (row >= kept && row < rows)
                staged[column][thread] = totals[column];
        __syncthreads();
#pragma unroll
        for (int column = 0; column < COLUMNS; column++)
            if (row + kept < rows)
                totals[column] = merge(totals[column], staged[column][thread + kept * stride]);
        rows = kept;
    }
}

/* The grid is (slabs x strips, splits). `partials` is outputs x splits, and unused without splits.
 */
template <int COLUMNS>
__global__ void __launch_bounds__(THREADS, 3)
    variance_slab(float *out, moments *partials, const float *in, variance_shape shape,
                  partition parts)
{
    const int slab = blockIdx.x / parts.strips;
    const int strip = blockIdx.x % parts.strips;
    const int down = threadIdx.x / parts.threads_across;
    const int x = (strip * parts.threads_across + threadIdx.x % parts.threads_across) * COLUMNS;
    const bool has_column = x < shape.inner && down < parts.threads_down;

    moments totals[COLUMNS] = {};
    if (has_column) {
        const float *next = in + static_cast<size_t>(slab) * shape.length * shape.inner + x;
        const float4 origins = load_columns<COLUMNS>(next);

        /* The splits take turns, so the blocks of a slab advance through memory together. */
        const int first_row = blockIdx.y * parts.threads_down + down;
        const int row_step = parts.splits * parts.threads_down;
        const size_t step = static_cast<size_t>(row_step) * shape.inner;
        int rows_left = divide_up(shape.length - first_row, row_step);
        size_t offset = static_cast<size_t>(first_row) * shape.inner;
        for (; rows_left >= CHUNK; rows_left -= CHUNK, offset += CHUNK * step)
            add_chunk(totals, next + offset, step, CHUNK, origins);
        if (rows_left > 0)
            add_chunk(totals, next + offset, step, rows_left, origins);
    }
    merge_down(totals, parts);

    if (!has_column || down > 0)
        return;
#pragma unroll
    for (int column = 0; column < COLUMNS; column++) {
        int output = slab * shape.inner + x + column;
        if (parts.splits == 1)
            out[output] = unbiased(totals[column], shape);
        else
            partials[output * parts.splits + blockIdx.y] = totals[column];
    }
}

/* One warp for each output. */
__global__ void __launch_bounds__(THREADS)
    variance_merge_splits(float *out, const moments *partials, variance_shape shape, int splits)
{
    const int output = (blockIdx.x * THREADS + threadIdx.x) / WARP_LANES;
    const int lane = threadIdx.x % WARP_LANES;
    if (output >= variance_outputs(shape))
        return;
    moments total = {};
    for (int split = lane; split < splits; split += WARP_LANES)
        total = merge(total, partials[output * splits + split]);
    total = merge_lanes(total, 1);
    if (lane == 0)
        out[output] = unbiased(total, shape);
}

bool rows_hold_whole_quads(variance_shape shape)
{
    return shape.inner % QUAD_PIXELS == 0;
}

} // namespace

size_t variance_workspace_bytes(variance_shape shape)
{
    /* Which partition is used depends on the input's alignment, so there is room for either. */
    int splits = partition_for(shape, 1).splits;
    if (rows_hold_whole_quads(shape))
        splits = max_int(splits, partition_for(shape, QUAD_PIXELS).splits);
    return splits == 1 ? 0 : sizeof(moments) * variance_outputs(shape) * splits;
}

void variance_gpu(float *out, const float *in, variance_shape shape, void *workspace,
                  gpu_stream stream)
{
    const int outputs = variance_outputs(shape);
    if (shape.length <= CHUNK) {
        LAUNCH(variance_short, divide_up(outputs, THREADS), THREADS, 0, stream, out, in, shape);
        return;
    }

    bool wide =
        rows_hold_whole_quads(shape) && reinterpret_cast<uintptr_t>(in) % sizeof(float4) == 0;
    partition parts = partition_for(shape, wide ? QUAD_PIXELS : 1);
    auto kernel = wide ? variance_slab<QUAD_PIXELS> : variance_slab<1>;
    auto *partials = static_cast<moments *>(workspace);
    LAUNCH(kernel, dim3(shape.outer * parts.strips, parts.splits), THREADS, 0, stream, out,
           partials, in, shape, parts);
    if (parts.splits > 1)
        LAUNCH(variance_merge_splits, divide_up(outputs, THREADS / WARP_LANES), THREADS, 0, stream,
               out, partials, shape, parts.splits);
}
