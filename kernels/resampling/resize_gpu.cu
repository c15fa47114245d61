/*
 * Resize in one pass over device memory. A block makes one tile. First each thread resizes one
 * column's worth of the rows under the tile, and stores four rows at a time in shared memory as a
 * quad that runs downwards. The second pass is then the same sum over quads as the first.
 */
#include "common/quad.cuh"
#include "resampling/resize_gpu.h"

namespace
{

constexpr int THREADS = 256;
constexpr int TILE_WIDTH = 128;

/* The tables that resize_gpu.h describes, with each resize_quad_weights as one 16-byte word. */
struct weight_tables {
    resize_layout layout;
    const int4 *weights;
    const int *first_quads;
};

/* The shared memory of a block, but for the rows between the passes, whose number varies. */
template <int QUADS> struct row_taps {
    int4 weights[RESIZE_MAX_TILE_HEIGHT][QUADS];
    int first_quads[RESIZE_MAX_TILE_HEIGHT];
};

/* Turns a quad of pixels into what weighted_sum takes: u8 pixels become signed, less 128. */
__device__ unsigned as_operand(unsigned pixels)
{
    return pixels ^ 0x80808080U;
}

__device__ float4 as_operand(float4 pixels)
{
    return pixels;
}

template <int QUADS>
__device__ unsigned weighted_sum(const unsigned (&window)[QUADS], const int4 (&weights)[QUADS])
{
    int bias = 0;
#pragma unroll
    for (int q = 0; q < QUADS; q++)
        bias += weights[q].w;
    auto add_digit = [&](int sum, int int4::*digit) {
#pragma unroll
        for (int q = 0; q < QUADS; q++)
            sum = __dp4a(static_cast<int>(window[q]), weights[q].*digit, sum);
        return sum;
    };
    int sum = add_digit(0, &int4::z);
    sum = add_digit(sum * 256, &int4::y);
    sum = add_digit(sum * 256 + bias, &int4::x);
    return __vimin_s32_relu(sum >> RESIZE_FRACTION_BITS, UINT8_MAX);
}

template <int QUADS>
__device__ float weighted_sum(const float4 (&window)[QUADS], const int4 (&weights)[QUADS])
{
    float sum = 0;
#pragma unroll
    for (int q = 0; q < QUADS; q++) {
        sum += window[q].x * __int_as_float(weights[q].x);
        sum += window[q].y * __int_as_float(weights[q].y);
        sum += window[q].z * __int_as_float(weights[q].z);
        sum += window[q].w * __int_as_float(weights[q].w);
    }
    return sum;
}

/* Reads a quad pixel by pixel. Beyond the edge, where weights are zero, any pixel will do. */
template <typename Pixel> __device__ quad<Pixel> gather_quad(const Pixel *row, int x, int width)
{
    using widened = decltype(Pixel() + 0U);
    auto pixel = [&](int i) -> widened { return __ldg(row + min_int(x + i, width - 1)); };
    return make_quad(pixel(0), pixel(1), pixel(2), pixel(3));
}

/* Fills one column of `between` from the input rows of quads [top_quad, top_quad + quad_count). */
template <typename Pixel, int QUADS, bool WIDE>
__device__ void resize_rows(quad<Pixel> *between, const image &in, int top_quad, int quad_count,
                            int first_x, const int4 (&weights)[QUADS])
{
    const image rest = columns_from<Pixel>(in, first_x);
#pragma unroll 1
    for (int index = threadIdx.x / TILE_WIDTH; index < quad_count; index += THREADS / TILE_WIDTH) {
        auto resized = [&](int i) {
            int y = min_int((top_quad + index) * QUAD_PIXELS + i, in.height - 1);
            quad<Pixel> window[QUADS];
#pragma unroll
            for (int q = 0; q < QUADS; q++) {
                int x = q * QUAD_PIXELS;
                const Pixel *row = row_of<Pixel>(rest, y);
                window[q] = as_operand(WIDE ? load_quad(row + x) : gather_quad(row, x, rest.width));
            }
            return weighted_sum(window, weights);
        };
        between[index * TILE_WIDTH] =
            as_operand(make_quad(resized(0), resized(1), resized(2), resized(3)));
    }
}

/*
 * A thread takes 16 bytes of each row of `between`, which is four u8 columns or one of f32, and a
 * run of output rows. Neighbouring rows often share a window, which then stays in registers.
 */
template <typename Pixel, int QUADS>
__device__ void resize_columns(const image &out, const quad<Pixel> *between,
                               const row_taps<QUADS> &taps, int left, int top, int height)
{
    constexpr int COLUMNS = sizeof(int4) / sizeof(quad<Pixel>);
    constexpr int THREADS_ACROSS = TILE_WIDTH / COLUMNS;
    struct __align__(16) column_group
    {
        quad<Pixel> columns[COLUMNS];
    };
    const column_group *groups =
        reinterpret_cast<const column_group *>(between) + threadIdx.x % THREADS_ACROSS;
    const int x = left + threadIdx.x % THREADS_ACROSS * COLUMNS;
    if (x >= out.width)
        return;
    const image rest = columns_from<Pixel>(out, x);

    const int run = divide_up(height, THREADS / THREADS_ACROSS);
    int row = threadIdx.x / THREADS_ACROSS * run;
    const int end = min_int(row + run, height);
    while (row < end) {
        const int first_quad = taps.first_quads[row];
        quad<Pixel> windows[COLUMNS][QUADS];
#pragma unroll
        for (int q = 0; q < QUADS; q++) {
            column_group group = groups[(first_quad + q) * THREADS_ACROSS];
#pragma unroll
            for (int column = 0; column < COLUMNS; column++)
                windows[column][q] = group.columns[column];
        }
        do {
            auto sum = [&](int column) { return weighted_sum(windows[column], taps.weights[row]); };
            if constexpr (COLUMNS == 1)
                *row_of<Pixel>(rest, top + row) = sum(0);
            else
                store_quad<Pixel>(rest, top + row, make_quad(sum(0), sum(1), sum(2), sum(3)));
        } while (++row < end && taps.first_quads[row] == first_quad);
    }
}

template <int QUADS>
__device__ void load_weights(int4 (&weights)[QUADS], const weight_tables &tables, int entry)
{
#pragma unroll
    for (int q = 0; q < QUADS; q++)
        weights[q] = __ldg(tables.weights + q * tables.layout.entries + entry);
}

template <typename Pixel, int QUADS>
__global__ void __launch_bounds__(THREADS, 3)
    resize_tile(image_batch outs, image_batch ins, weight_tables tables)
{
    __shared__ row_taps<QUADS> taps;
    static_assert(sizeof taps + sizeof(float4) * RESIZE_MAX_TILE_QUADS * TILE_WIDTH <= 48 << 10,
                  "a block may not use more shared memory without asking");
    DYNAMIC_SHARED(shared);
    auto *between = reinterpret_cast<quad<Pixel> *>(shared);

    const image in = image_batch_at(ins, blockIdx.z);
    const image out = image_batch_at(outs, blockIdx.z);
    const int left = blockIdx.x * TILE_WIDTH;
    const int top = blockIdx.y * tables.layout.tile_height;
    if (left >= out.width || top >= out.height)
        return;

    const int thread = threadIdx.x;
    const int height = min_int(tables.layout.tile_height, out.height - top);
    const int image_entry = blockIdx.z * tables.layout.entries_per_image;
    const int top_entry = image_entry + tables.layout.first_row_entry + top;
    const int top_quad = __ldg(tables.first_quads + top_entry);
    const int quad_count = __ldg(tables.first_quads + top_entry + height - 1) + QUADS - top_quad;

    /* Threads beyond the edge repeat the last column, so that all of `between` is written. */
    const int column = thread % TILE_WIDTH;
    const int column_entry = image_entry + min_int(left + column, out.width - 1);
    const int first_x = __ldg(tables.first_quads + column_entry) * QUAD_PIXELS;
    int4 weights[QUADS];
    load_weights(weights, tables, column_entry);
    if (thread < height) {
        load_weights(taps.weights[thread], tables, top_entry + thread);
        taps.first_quads[thread] = __ldg(tables.first_quads + top_entry + thread) - top_quad;
    }

    if (quads_are_aligned<Pixel>(in) && first_x + QUADS * QUAD_PIXELS <= in.width)
        resize_rows<Pixel, QUADS, true>(between + column, in, top_quad, quad_count, first_x,
                                        weights);
    else
        resize_rows<Pixel, QUADS, false>(between + column, in, top_quad, quad_count, first_x,
                                         weights);
    __syncthreads();
    resize_columns<Pixel>(out, between, taps, left, top, height);
}

template <typename Pixel>
void launch(image_batch out, image_batch in, const weight_tables &tables, gpu_stream stream)
{
    constexpr decltype(&resize_tile<Pixel, 1>) KERNELS[RESIZE_MAX_WINDOW_QUADS] = {
        resize_tile<Pixel, 1>, resize_tile<Pixel, 2>, resize_tile<Pixel, 3>, resize_tile<Pixel, 4>};
    auto kernel = KERNELS[tables.layout.window_quads - 1];
    dim3 grid(divide_up(out.bounds.width, TILE_WIDTH),
              divide_up(out.bounds.height, tables.layout.tile_height), out.count);
    size_t shared_bytes = sizeof(quad<Pixel>) * tables.layout.tile_quads * TILE_WIDTH;
    LAUNCH(kernel, grid, THREADS, shared_bytes, stream, out, in, tables);
}

} // namespace

void resize_gpu(image_batch out, image_batch in, const resize_layout *layout, const void *tables,
                gpu_stream stream)
{
    static_assert(sizeof(resize_quad_weights) == sizeof(int4));
    const auto *weights = static_cast<const int4 *>(tables);
    const auto *first_quads =
        reinterpret_cast<const int *>(weights + layout->window_quads * layout->entries);
    if (in.bounds.type == PIXEL_U8)
        launch<uint8_t>(out, in, {*layout, weights, first_quads}, stream);
    else
        launch<float>(out, in, {*layout, weights, first_quads}, stream);
}
