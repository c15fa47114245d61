/* Moves whole pixels. A thread loads a quad's worth from each of several rows, then stores them. */
#pragma once

#include "common/quad.cuh"
#include "warps/maps.h"

constexpr int WINDOW_ROWS_PER_THREAD = 4;
constexpr int WINDOW_TILE_WIDTH = WARP_LANES * QUAD_PIXELS;

/* One plane of each tensor, and the part of the output that a warp of threads makes. */
struct window_strip {
    tensor out, in;
    window_map map;
    int left, top;

    /* `x` is a column of the input, which is zero outside; `row` is a row of the strip. */
    template <typename Value> __device__ Value load(int x, int row) const
    {
        int y = map.top + (top + row) * map.step_y;
        if (x < 0 || x >= in.width || y < 0 || y >= in.height)
            return {};
        return __ldg(reinterpret_cast<const Value *>(in.values + (y * in.width + x)));
    }

    template <typename Value> __device__ void store(int x, int row, Value value) const
    {
        if (x < out.width && top + row < out.height)
            *reinterpret_cast<Value *>(out.values + ((top + row) * out.width + x)) = value;
    }
};

__device__ inline bool rows_are_aligned(tensor view)
{
    return reinterpret_cast<uintptr_t>(view.values) % sizeof(float4) == 0 &&
           view.width % QUAD_PIXELS == 0;
}

/* The four pixels that start `shift` into two neighbouring quads. */
__device__ inline float4 shifted_quad(float4 low, float4 high, int shift)
{
    if (shift & 2) {
        low = make_float4(low.z, low.w, high.x, high.y);
        high.x = high.z;
    }
    return shift & 1 ? make_float4(low.y, low.z, low.w, high.x) : low;
}

/* Rows are aligned, so a quad is all inside an image or all outside. */
__device__ inline void move_quads(const window_strip &strip)
{
    const bool mirrored = strip.map.step_x < 0;
    const int x = strip.left + threadIdx.x * QUAD_PIXELS;
    const int lowest = strip.map.left + (mirrored ? 1 - QUAD_PIXELS - x : x);
    const int shift = lowest & (QUAD_PIXELS - 1);
    float4 low[WINDOW_ROWS_PER_THREAD], high[WINDOW_ROWS_PER_THREAD] = {};
#pragma unroll
    for (int row = 0; row < WINDOW_ROWS_PER_THREAD; row++) {
        low[row] = strip.load<float4>(lowest - shift, row);
        if (shift)
            high[row] = strip.load<float4>(lowest - shift + QUAD_PIXELS, row);
    }
#pragma unroll
    for (int row = 0; row < WINDOW_ROWS_PER_THREAD; row++) {
        float4 four = shifted_quad(low[row], high[row], shift);
        strip.store(x, row, mirrored ? make_float4(four.w, four.z, four.y, four.x) : four);
    }
}

/* For any alignment. Neighbouring lanes take neighbouring pixels. */
__device__ inline void move_pixels(const window_strip &strip)
{
    const int x = strip.left + threadIdx.x;
    float pixels[WINDOW_ROWS_PER_THREAD][QUAD_PIXELS];
#pragma unroll
    for (int row = 0; row < WINDOW_ROWS_PER_THREAD; row++)
#pragma unroll
        for (int i = 0; i < QUAD_PIXELS; i++)
            pixels[row][i] =
                strip.load<float>(strip.map.left + (x + i * WARP_LANES) * strip.map.step_x, row);
#pragma unroll
    for (int row = 0; row < WINDOW_ROWS_PER_THREAD; row++)
#pragma unroll
        for (int i = 0; i < QUAD_PIXELS; i++)
            strip.store(x + i * WARP_LANES, row, pixels[row][i]);
}
