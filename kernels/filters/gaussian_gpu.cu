/*
 * Gaussian blur in one pass over device memory. A block makes one tile: its warps blur rows
 * straight from the image into shared memory, then each thread blurs a quad of columns from there.
 * The radius is a template argument so that every window lives in registers.
 */
#include "common/quad.cuh"
#include "filters/gaussian.h"

namespace
{

constexpr int WARPS = 8;
constexpr int THREADS = WARPS * WARP_LANES;
constexpr int TILE_WIDTH = WARP_LANES * QUAD_PIXELS;
constexpr int TILE_ROWS = 10 * WARPS; /* In shared memory, so with RADIUS more above and below. */
template <int RADIUS> constexpr int TILE_HEIGHT = TILE_ROWS - 2 * RADIUS;

using tile_row = float4[WARP_LANES];

/* The pixels under a thread's quad of outputs, and RADIUS more on each side. */
template <int RADIUS> using window = float[QUAD_PIXELS + 2 * RADIUS];

/* Reads a window that lies inside an aligned image, as whole quads. */
template <typename Pixel, int RADIUS> struct quad_reader {
    static constexpr int ROWS_IN_FLIGHT = sizeof(Pixel) == 1 ? 5 : 2; /* As registers allow. */
    static constexpr int HALO = (RADIUS + QUAD_PIXELS - 1) / QUAD_PIXELS * QUAD_PIXELS;
    int x;

    __device__ void operator()(window<RADIUS> &pixels, const Pixel *row) const
    {
#pragma unroll
        for (int start = -HALO; start <= HALO; start += QUAD_PIXELS) {
            quad<Pixel> loaded = load_quad(row + x + start);
#pragma unroll
            for (int i = 0; i < QUAD_PIXELS; i++)
                if (start + i >= -RADIUS && start + i < QUAD_PIXELS + RADIUS)
                    pixels[RADIUS + start + i] = quad_float(loaded, i);
        }
    }
};

/* Reads any window, pixel by pixel. The border is resolved once, for all rows. */
template <typename Pixel, int RADIUS> struct border_reader {
    static constexpr int ROWS_IN_FLIGHT = 1;
    static constexpr int SIZE = QUAD_PIXELS + 2 * RADIUS;
    int columns[SIZE];

    __device__ border_reader(int x, int width, border_mode border)
    {
#pragma unroll
        for (int i = 0; i < SIZE; i++)
            columns[i] = border_index(border, x - RADIUS + i, width);
    }

    __device__ void operator()(window<RADIUS> &pixels, const Pixel *row) const
    {
#pragma unroll
        for (int i = 0; i < SIZE; i++)
            pixels[i] = columns[i] < 0 ? 0 : __ldg(row + columns[i]);
    }
};

template <int RADIUS> __device__ float blur_at(const float *centre, const gaussian_filter &filter)
{
    float sum = filter.weights[0] * centre[0];
#pragma unroll
    for (int distance = 1; distance <= RADIUS; distance++)
        sum += filter.weights[distance] * (centre[-distance] + centre[distance]);
    return sum;
}

template <typename Pixel, int RADIUS, typename Reader>
__device__ void blur_rows(tile_row *tile, const image &in, int top, const gaussian_filter &filter,
                          const Reader &read)
{
    const int lane = threadIdx.x;
    const int warp = threadIdx.y;

    /*
     * Lane n resolves the border for round n. That leaves the rounds without a branch, so the
     * loads of several can be in flight together.
     */
    int resolved = border_index(filter.border, top - RADIUS + warp + lane * WARPS, in.height);
#pragma unroll Reader::ROWS_IN_FLIGHT
    for (int round = 0; round < TILE_ROWS / WARPS; round++) {
        int y = __shfl_sync(ALL_LANES, resolved, round);
        window<RADIUS> pixels;
        read(pixels, row_of<Pixel>(in, max_int(y, 0)));
        auto blurred = [&](int i) {
            float sum = blur_at<RADIUS>(pixels + RADIUS + i, filter);
            return y < 0 ? 0.0F : sum;
        };
        tile[round * WARPS + warp][lane] =
            make_float4(blurred(0), blurred(1), blurred(2), blurred(3));
    }
}

template <typename Pixel, int RADIUS>
__device__ void blur_columns(const image &out, const tile_row *tile, int top, int x,
                             const gaussian_filter &filter)
{
    constexpr int ROWS_PER_THREAD = (TILE_HEIGHT<RADIUS> + WARPS - 1) / WARPS;
    constexpr int SPAN = ROWS_PER_THREAD + 2 * RADIUS;
    const int first = threadIdx.y * ROWS_PER_THREAD;
    const int bottom = min_int(top + TILE_HEIGHT<RADIUS>, out.height);

    /* Each row of the tile is read once, and added to every output that it lies under. */
    float4 sums[ROWS_PER_THREAD] = {};
#pragma unroll
    for (int row = 0; row < SPAN; row++) {
        float4 values = tile[min_int(first + row, TILE_ROWS - 1)][threadIdx.x];
#pragma unroll
        for (int i = 0; i < ROWS_PER_THREAD; i++) {
            int distance = max_int(row - RADIUS - i, RADIUS + i - row);
            if (distance > RADIUS)
                continue;
            float weight = filter.weights[distance];
            sums[i].x += weight * values.x;
            sums[i].y += weight * values.y;
            sums[i].z += weight * values.z;
            sums[i].w += weight * values.w;
        }
    }
#pragma unroll
    for (int i = 0; i < ROWS_PER_THREAD; i++)
        if (top + first + i < bottom)
            store_quad<Pixel>(columns_from<Pixel>(out, x), top + first + i,
                              quad_from_floats<Pixel>(sums[i]));
}

template <typename Pixel, int RADIUS>
__global__ void __launch_bounds__(THREADS, 3)
    gaussian_tile(image_batch outs, image_batch ins, gaussian_filter filter)
{
    __shared__ tile_row tile[TILE_ROWS];

    const image in = image_batch_at(ins, blockIdx.z);
    const image out = image_batch_at(outs, blockIdx.z);
    const int left = blockIdx.x * TILE_WIDTH;
    const int top = blockIdx.y * TILE_HEIGHT<RADIUS>;
    if (left >= in.width || top >= in.height)
        return;

    /* The whole block takes one path, so that no warp pays for both. */
    using fast_reader = quad_reader<Pixel, RADIUS>;
    const int x = left + threadIdx.x * QUAD_PIXELS;
    if (quads_are_aligned<Pixel>(in) && left >= fast_reader::HALO &&
        left + TILE_WIDTH + fast_reader::HALO <= in.width)
        blur_rows<Pixel, RADIUS>(tile, in, top, filter, fast_reader{x});
    else
        blur_rows<Pixel, RADIUS>(tile, in, top, filter,
                                 border_reader<Pixel, RADIUS>(x, in.width, filter.border));
    __syncthreads();
    if (x < out.width)
        blur_columns<Pixel, RADIUS>(out, tile, top, x, filter);
}

template <int RADIUS>
void launch(image_batch out, image_batch in, const gaussian_filter &filter, gpu_stream stream)
{
    auto kernel =
        in.bounds.type == PIXEL_U8 ? gaussian_tile<uint8_t, RADIUS> : gaussian_tile<float, RADIUS>;
    dim3 grid(divide_up(in.bounds.width, TILE_WIDTH),
              divide_up(in.bounds.height, TILE_HEIGHT<RADIUS>), in.count);
    LAUNCH(kernel, grid, dim3(WARP_LANES, WARPS), 0, stream, out, in, filter);
}

} // namespace

void gaussian_gpu(image_batch out, image_batch in, const gaussian_filter *filter, gpu_stream stream)
{
    /* Sigma 1.2 has radius 4 in u8 and 5 in f32. Other filters borrow the next larger kernel. */
    if (filter->radius <= 4)
        launch<4>(out, in, *filter, stream);
    else if (filter->radius == 5)
        launch<5>(out, in, *filter, stream);
    else
        launch<GAUSSIAN_MAX_RADIUS>(out, in, *filter, stream);
}
