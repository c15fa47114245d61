/*
 * Resize in one pass over device memory. A block makes one tile. First each thread resizes one
 * column's worth of the rows under the tile, and stores four rows at a time in shared memory as a
 * quad that runs downwards. The second pass is then the same sum over quads as the first.
 */
#include "common/quad.cuh"
#include "resampling/bytes.cuh"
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

template <typename Pixel> constexpr bool IS_U8 = sizeof(Pixel) == 1;
template <typename Pixel, int QUADS> constexpr int READ_QUADS = QUADS + IS_U8<Pixel>;

/* A warp has few bytes of u8 in flight, so it takes more warps to keep memory busy. */
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
template <int QUADS> constexpr int U8_RESIDENT_BLOCKS = QUADS < 3 ? 7 - QUADS : 4;
#else
template <int QUADS> constexpr int U8_RESIDENT_BLOCKS = 4; /* All that Turing holds. */
#endif

/* The shared memory of a block, but for the rows between the passes, whose number varies. */
template <typename Pixel, int QUADS> struct row_taps {
    static constexpr int ROWS =
        IS_U8<Pixel> ? RESIZE_MAX_U8_TILE_HEIGHT : RESIZE_MAX_F32_TILE_HEIGHT;
    int4 weights[ROWS][QUADS];
    int first_quads[ROWS];
};

/*
 * A rounded level, yet to be clamped. From the lowest digit up, each shift drops only bits that
 * the last one would drop too.
 */
template <int QUADS>
__device__ int weighted_sum(const unsigned (&read)[QUADS + 1], const int4 (&weights)[QUADS])
{
    unsigned window[QUADS];
#pragma unroll
    for (int q = 0; q < QUADS; q++)
        window[q] = __funnelshift_rc(read[q], read[q + 1], weights[0].w);
    auto add_digit = [&](int sum, int int4::*digit) {
#pragma unroll
        for (int q = 0; q < QUADS; q++)
            sum = add_byte_products(sum, window[q], weights[q].*digit);
        return sum;
    };
    int sum = add_digit(RESIZE_HALF_LEVEL, &int4::x);
    sum = add_digit(sum >> 8, &int4::y);
    return add_digit(sum >> 8, &int4::z) >> (RESIZE_FRACTION_BITS - 16);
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

__device__ unsigned quad_of_sums(int a, int b, int c, int d)
{
    return push_clamped_bytes(push_clamped_bytes(0, d, c), b, a);
}

__device__ float4 quad_of_sums(float a, float b, float c, float d)
{
    return make_quad(a, b, c, d);
}

/*
 * Read a quad pixel by pixel. Beyond the edge, where weights are zero, any pixel will do, so each
 * type takes the one that costs it fewer registers.
 */
__device__ unsigned gather_quad(const uint8_t *row, int x, int width)
{
    auto pixel = [&](int i) -> unsigned { return x + i < width ? __ldg(row + x + i) : 0; };
    return make_quad(pixel(0), pixel(1), pixel(2), pixel(3));
}

__device__ float4 gather_quad(const float *row, int x, int width)
{
    auto pixel = [&](int i) { return __ldg(row + min_int(x + i, width - 1)); };
    return make_quad(pixel(0), pixel(1), pixel(2), pixel(3));
}

/*
 * Fills one column of `between` from the input rows of quads [top_quad, top_quad + quad_count).
 * The first WHOLE quads of each row are aligned and inside the image.
 */
template <typename Pixel, int QUADS, int WHOLE>
__device__ void resize_rows(quad<Pixel> *between, const image &in, int top_quad, int quad_count,
                            int first_x, const int4 (&weights)[QUADS])
{
    const image rest = columns_from<Pixel>(in, first_x);
    auto resized = [&](int y) {
        const Pixel *row = row_of<Pixel>(rest, min_int(y, in.height - 1));
        quad<Pixel> read[READ_QUADS<Pixel, QUADS>];
#pragma unroll
        for (int q = 0; q < READ_QUADS<Pixel, QUADS>; q++) {
            int x = q * QUAD_PIXELS;
            read[q] = q < WHOLE ? load_quad(row + x) : gather_quad(row, x, rest.width);
        }
        return weighted_sum(read, weights);
    };
#pragma unroll 1
    for (int index = threadIdx.x / TILE_WIDTH; index < quad_count; index += THREADS / TILE_WIDTH) {
        const int y = (top_quad + index) * QUAD_PIXELS;
        decltype(resized(y)) a = 0, b = 0, c = 0, d = 0;
        if constexpr (WHOLE > 0 || !IS_U8<Pixel>) {
            a = resized(y), b = resized(y + 1), c = resized(y + 2), d = resized(y + 3);
        } else { /* Four rows of single bytes in flight would not fit in registers. */
#pragma unroll 1
            for (int i = 0; i < QUAD_PIXELS; i++)
                a = b, b = c, c = d, d = resized(y + i);
        }
        between[index * TILE_WIDTH] = quad_of_sums(a, b, c, d);
    }
}

/*
 * A thread takes 16 bytes of each row of `between`, which is four u8 columns or one of f32, and a
 * run of output rows. Neighbouring rows often share a window, which then stays in registers.
 */
template <typename Pixel, int QUADS>
__device__ void resize_columns(const image &out, const quad<Pixel> *between,
                               const row_taps<Pixel, QUADS> &taps, int left, int top, int height)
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
        quad<Pixel> windows[COLUMNS][READ_QUADS<Pixel, QUADS>];
#pragma unroll
        for (int q = 0; q < READ_QUADS<Pixel, QUADS>; q++) {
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
                store_quad<Pixel>(rest, top + row, quad_of_sums(sum(0), sum(1), sum(2), sum(3)));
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
__global__ void __launch_bounds__(THREADS, IS_U8<Pixel> ? U8_RESIDENT_BLOCKS<QUADS> : 3)
    resize_tile(image_batch outs, image_batch ins, weight_tables tables)
{
    __shared__ row_taps<Pixel, QUADS> taps;
    static_assert(sizeof taps + sizeof(quad<Pixel>) * RESIZE_MAX_TILE_QUADS * TILE_WIDTH <=
                      48 << 10,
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
    const int quad_count =
        __ldg(tables.first_quads + top_entry + height - 1) + READ_QUADS<Pixel, QUADS> - top_quad;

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

    /* The block waits for the warp at a ragged edge, where only the last quad is cut short. In f32
     * there are no registers to spare for that case. */
    constexpr int READ = READ_QUADS<Pixel, QUADS>;
    auto whole = [&](int quads) {
        return quads_are_aligned<Pixel>(in) && first_x + quads * QUAD_PIXELS <= in.width;
    };
    quad<Pixel> *own = between + column;
    if (whole(READ))
        resize_rows<Pixel, QUADS, READ>(own, in, top_quad, quad_count, first_x, weights);
    else if (IS_U8<Pixel> && whole(READ - 1))
        resize_rows<Pixel, QUADS, READ - 1>(own, in, top_quad, quad_count, first_x, weights);
    else
        resize_rows<Pixel, QUADS, 0>(own, in, top_quad, quad_count, first_x, weights);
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
