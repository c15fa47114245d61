/*
 * Plasma in one pass, with no map in device memory. A point depends only on those near it in the
 * level above, so each block runs diamond-square for its own tile from the strip down: in shared
 * memory, on patches that double in size, and for the last level in registers.
 *
 * A cell is a point of one level with the three that the next adds to its right and below it.
 * Patches run past the map's edges. What they hold there is never chosen.
 */
#include "noise/plasma.h"
#include "pointwise/engine.cuh"

namespace
{

constexpr int THREAD_ROWS = 8;
constexpr int TILE_WIDTH = WARP_LANES * QUAD_PIXELS;
constexpr int TILE_HEIGHT = PLASMA_THREADS / WARP_LANES * THREAD_ROWS;
constexpr int PATCH_WIDTH = TILE_WIDTH / 2 + 4;
constexpr int PATCH_HEIGHT = TILE_HEIGHT / 2 + 4;

/* The cells along one axis that a tile depends on, `levels` above those of its pixels. */
struct cell_span {
    int first;
    int count;

    __device__ cell_span(int tile_start, int tile_size, int levels)
        : first(((tile_start / 2 + 1) >> levels) - 1),
          count((((tile_start + tile_size) / 2 - 2) >> levels) + 2 - first)
    {
    }
};

/* Part of a level, from the point (top, left) on. */
struct patch {
    float *points;
    int top;
    int left;

    __device__ float *at(int y, int x) const
    {
        return points + (y - top) * PATCH_WIDTH + (x - left);
    }
};

struct cell {
    float points[2][2];
};

/* The cell at (y, x) of the level above `level`; `corner` is that point in its patch. */
__device__ inline cell refine(const float *corner, plasma_level level, int y, int x)
{
    auto old = [&](int down, int across) { return corner[down * PATCH_WIDTH + across]; };
    auto centre = [&](int down, int across) {
        float sum = (old(down, across) + old(down, across + 1)) +
                    (old(down + 1, across) + old(down + 1, across + 1));
        return plasma_point(level, 2 * (y + down) + 1, 2 * (x + across) + 1, sum, false);
    };
    const float own = centre(0, 0);
    auto side = [&](int down, int across, float before, bool is_first, bool is_last) {
        float centres = (is_first ? own : before) + (is_last ? before : own);
        return plasma_point(level, 2 * y + down, 2 * x + across,
                            (old(0, 0) + old(down, across)) + centres, is_first || is_last);
    };
    return {{{old(0, 0), side(0, 1, centre(-1, 0), y == 0, 2 * y == level.bottom)},
             {side(1, 0, centre(0, -1), x == 0, 2 * x == level.right), own}}};
}

__device__ inline patch fill_strip(float *points, plasma_level strip, cell_span rows,
                                   cell_span columns)
{
    const patch made = {points, 2 * rows.first, 2 * columns.first};
    for (unsigned i = threadIdx.x; i < 4U * rows.count * columns.count; i += PLASMA_THREADS) {
        int y = made.top + static_cast<int>(i / (2 * columns.count));
        int x = made.left + static_cast<int>(i % (2 * columns.count));
        bool inside = y >= 0 && x >= 0 && y <= strip.bottom && x <= strip.right;
        *made.at(y, x) = inside ? plasma_strip_point(strip, y, x) : 0;
    }
    return made;
}

__device__ inline patch fill_level(float *points, patch above, plasma_level level, cell_span rows,
                                   cell_span columns)
{
    const patch made = {points, 2 * rows.first, 2 * columns.first};
    for (unsigned i = threadIdx.x; i < 1U * rows.count * columns.count; i += PLASMA_THREADS) {
        int y = rows.first + static_cast<int>(i / columns.count);
        int x = columns.first + static_cast<int>(i % columns.count);
        const cell refined = refine(above.at(y, x), level, y, x);
#pragma unroll
        for (int point = 0; point < 4; point++)
            made.at(2 * y, 2 * x)[point / 2 * PATCH_WIDTH + point % 2] =
                refined.points[point / 2][point % 2];
    }
    return made;
}

/* Unrolled, so that neighbouring cells share their centres. `y` and `x` count cells. */
__device__ inline void fill_registers(quad_values (&map)[THREAD_ROWS], patch above,
                                      plasma_level level, int y, int x)
{
    const float *first = above.at(y, x);
#pragma unroll
    for (int down = 0; down < THREAD_ROWS / 2; down++) {
#pragma unroll
        for (int across = 0; across < QUAD_PIXELS / 2; across++) {
            const cell refined =
                refine(first + down * PATCH_WIDTH + across, level, y + down, x + across);
#pragma unroll
            for (int point = 0; point < 4; point++)
                map[2 * down + point / 2][2 * across + point % 2] =
                    refined.points[point / 2][point % 2];
        }
    }
}

/* Does a thread's pixels of one plane, from (y, x) on. */
template <plasma_effect EFFECT, bool WHOLE>
__device__ inline void apply_map(const operation_call &call, plasma_parameters given,
                                 const quad_values (&map)[THREAD_ROWS], int channel, int y, int x)
{
    constexpr int IN_FLIGHT = WHOLE ? THREAD_ROWS / 2 : 1;
    const int width = call.in.width;
    const float *in = tensor_plane(call.in, blockIdx.z, channel) + (y * width + x);
    float *out = tensor_plane(call.out, blockIdx.z, channel) + (y * width + x);
#pragma unroll
    for (int first = 0; first < THREAD_ROWS; first += IN_FLIGHT) {
        if (!WHOLE && y + first >= call.in.height)
            return;
        quad_values values[IN_FLIGHT];
#pragma unroll
        for (int row = 0; row < IN_FLIGHT; row++)
            read_values<WHOLE>(values[row], in + (first + row) * width, width - x);
#pragma unroll
        for (int row = 0; row < IN_FLIGHT; row++) {
#pragma unroll
            for (int i = 0; i < QUAD_PIXELS; i++)
                values[row][i] = plasma_apply(EFFECT, given, values[row][i], map[first + row][i]);
            write_values<WHOLE>(out + (first + row) * width, width - x, values[row]);
        }
    }
}

/* The grid is tiles by maps by images. */
template <plasma_effect EFFECT>
__global__ void __launch_bounds__(PLASMA_THREADS, 3)
    plasma_tile(operation_call call, plasma_layout layout, unsigned tiles_across)
{
    __shared__ float patches[2][PATCH_HEIGHT * PATCH_WIDTH];

    const auto given = static_cast<const plasma_parameters *>(call.parameters)[blockIdx.z];
    const int top = blockIdx.x / tiles_across * TILE_HEIGHT;
    const int left = blockIdx.x % tiles_across * TILE_WIDTH;
    plasma_level level = plasma_strip(layout, given.seed, blockIdx.y);
    patch above = fill_strip(patches[layout.depth & 1], level, {top, TILE_HEIGHT, layout.depth},
                             {left, TILE_WIDTH, layout.depth});
    for (int remaining = layout.depth - 1; remaining > 0; remaining--) {
        __syncthreads();
        level = plasma_next(level, given.roughness);
        above = fill_level(patches[remaining & 1], above, level, {top, TILE_HEIGHT, remaining},
                           {left, TILE_WIDTH, remaining});
    }
    __syncthreads();

    const int y = top + threadIdx.x / WARP_LANES * THREAD_ROWS;
    const int x = left + threadIdx.x % WARP_LANES * QUAD_PIXELS;
    if (y >= call.in.height || x >= call.in.width)
        return;
    quad_values map[THREAD_ROWS];
    fill_registers(map, above, plasma_next(level, given.roughness), y / 2, x / 2);
    const bool whole = quads_fit(call, call.in.width) && y + THREAD_ROWS <= call.in.height;
#pragma unroll 1
    for (int i = 0; i < plasma_channels_per_map(EFFECT, call.in); i++) {
        if (whole)
            apply_map<EFFECT, true>(call, given, map, blockIdx.y + i, y, x);
        else
            apply_map<EFFECT, false>(call, given, map, blockIdx.y + i, y, x);
    }
}

template <plasma_effect EFFECT> void launch(const operation_call *call, gpu_stream stream)
{
    const tensor in = call->in;
    unsigned tiles_across = divide_up(in.width, TILE_WIDTH);
    dim3 grid(tiles_across * divide_up(in.height, TILE_HEIGHT),
              in.channels / plasma_channels_per_map(EFFECT, in), in.count);
    LAUNCH(plasma_tile<EFFECT>, grid, PLASMA_THREADS, 0, stream, *call, plasma_layout_of(in),
           tiles_across);
}

} // namespace

void plasma_brightness_gpu(const operation_call *call, gpu_stream stream)
{
    launch<PLASMA_BRIGHTNESS>(call, stream);
}

void plasma_contrast_gpu(const operation_call *call, gpu_stream stream)
{
    launch<PLASMA_CONTRAST>(call, stream);
}

void plasma_shadow_gpu(const operation_call *call, gpu_stream stream)
{
    launch<PLASMA_SHADOW>(call, stream);
}
