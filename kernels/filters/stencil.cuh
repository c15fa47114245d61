/*
 * The engine of the 3 x 3 filters, in one pass over device memory. A thread loads the patch under
 * four rows of one quad into registers, all of it before any use, and makes its 16 outputs from
 * there. Patches overlap within a block, where the L1 cache serves them, so no barrier is needed.
 *
 * A filter is a type with:
 *     static constexpr border_mode BORDER;
 *     Filter(const void *parameters, int index); -- for that image of the batch
 *     float operator()(const stencil_window &pixels, bool at_edge) const;
 */
#pragma once

#include "common/quad.cuh"
#include "filters/stencil.h"

namespace stencil
{

constexpr int ROWS = 4; /* Of one thread. */
constexpr int WARPS = STENCIL_THREADS / WARP_LANES;
constexpr int TILE_WIDTH = WARP_LANES * QUAD_PIXELS;
constexpr int TILE_HEIGHT = WARPS * ROWS;
constexpr int PATCH_HEIGHT = ROWS + STENCIL_SIDE - 1;
constexpr int PATCH_WIDTH = QUAD_PIXELS + STENCIL_SIDE - 1;

using patch = float[PATCH_HEIGHT][PATCH_WIDTH];

/* The rows or columns of the patch around `first`. Those that no output needs are harmless. */
template <int COUNT>
__device__ inline void resolve(int (&indices)[COUNT], border_mode border, int first, int size)
{
    /* No output looks further out than one pixel. Borders are symmetric. */
    int before = border_index(border, -1, size);
    int after = before < 0 ? before : size - 1 - before;
    indices[0] = first > 0 ? first - 1 : before;
#pragma unroll
    for (int i = 1; i < COUNT; i++)
        indices[i] = i == 1 || first - 1 + i < size ? first - 1 + i : after;
}

template <border_mode BORDER, bool IN_QUADS>
__device__ inline void load_patch(patch &pixels, const float *plane, tensor in, int top, int left)
{
    int rows[PATCH_HEIGHT];
    int columns[PATCH_WIDTH];
    resolve(rows, BORDER, top, in.height);
    resolve(columns, BORDER, left, in.width);
    auto exists = [](int index) { return BORDER != BORDER_CONSTANT || index >= 0; };
#pragma unroll
    for (int i = 0; i < PATCH_HEIGHT; i++) {
        int start = rows[i] * in.width;
        float4 middle = {};
        if (IN_QUADS && exists(rows[i]))
            middle = load_quad(plane + (start + left));
#pragma unroll
        for (int j = 0; j < PATCH_WIDTH; j++) {
            if (IN_QUADS && j >= 1 && j <= QUAD_PIXELS)
                pixels[i][j] = quad_pixel(middle, j - 1);
            else
                pixels[i][j] =
                    exists(rows[i] | columns[j]) ? __ldg(plane + (start + columns[j])) : 0;
        }
    }
}

__device__ inline stencil_window window_of(const patch &pixels, int row, int column)
{
    stencil_window window;
#pragma unroll
    for (int i = 0; i < STENCIL_SIDE; i++)
#pragma unroll
        for (int j = 0; j < STENCIL_SIDE; j++)
            window.at[i][j] = pixels[row + i][column + j];
    return window;
}

/* The tiles of a plane are numbered along x, the only side of a grid that fits every image. */
template <typename Filter>
__global__ void __launch_bounds__(STENCIL_THREADS, 4)
    filter_tile(operation_call call, unsigned tiles_across)
{
    const tensor in = call.in;
    const int top = blockIdx.x / tiles_across * TILE_HEIGHT + threadIdx.y * ROWS;
    const int left = blockIdx.x % tiles_across * TILE_WIDTH + threadIdx.x * QUAD_PIXELS;
    if (top >= in.height || left >= in.width)
        return;

    const float *plane = tensor_plane(in, blockIdx.z, blockIdx.y);
    patch pixels;
    if (in.width % QUAD_PIXELS == 0 && reinterpret_cast<uintptr_t>(plane) % sizeof(float4) == 0)
        load_patch<Filter::BORDER, true>(pixels, plane, in, top, left);
    else
        load_patch<Filter::BORDER, false>(pixels, plane, in, top, left);

    const Filter filter(call.parameters, blockIdx.z);
    float *out = tensor_plane(call.out, blockIdx.z, blockIdx.y) + (top * in.width + left);
    const image rest = {out, PIXEL_F32, in.height - top, in.width - left,
                        static_cast<int>(in.width * sizeof(float))};
#pragma unroll
    for (int row = 0; row < ROWS; row++) {
        auto output = [&](int column) {
            int y = top + row;
            int x = left + column;
            bool at_edge = y == 0 || x == 0 || y == in.height - 1 || x == in.width - 1;
            return filter(window_of(pixels, row, column), at_edge);
        };
        float4 outputs = make_float4(output(0), output(1), output(2), output(3));
        if (row < rest.height)
            store_quad<float>(rest, row, outputs);
    }
}

template <typename Filter> void launch(const operation_call *call, gpu_stream stream)
{
    unsigned tiles_across = divide_up(call->in.width, TILE_WIDTH);
    dim3 grid(tiles_across * divide_up(call->in.height, TILE_HEIGHT), call->in.channels,
              call->in.count);
    LAUNCH(filter_tile<Filter>, grid, dim3(WARP_LANES, WARPS), 0, stream, *call, tiles_across);
}

} // namespace stencil
