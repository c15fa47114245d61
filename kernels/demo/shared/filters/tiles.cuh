/* Blurs an image in square tiles. How a tile is blurred is up to the file that includes this. */
#pragma once

#include "common/launch.cuh"
#include "filters/gaussian.h"

constexpr int TILE = 32;
constexpr int PADDED_TILE = TILE + 2 * GAUSSIAN_MAX_RADIUS;
constexpr int THREAD_ROWS = 8; /* A block is TILE x THREAD_ROWS threads. */

/* The input under a tile, in shared memory. pixels[radius][radius] is under its first output. */
struct tile {
    float pixels[PADDED_TILE][PADDED_TILE];
    float weights[2 * GAUSSIAN_MAX_RADIUS + 1];
    int taps;
};

/* All threads of the block call it. blurred[i] is row threadIdx.y + i * THREAD_ROWS. */
static __device__ void blur_tile(float (&blurred)[TILE / THREAD_ROWS], const tile &source);

static __global__ void gaussian_tiles(image_batch outs, image_batch ins, gaussian_filter filter)
{
    __shared__ tile source;
    const image in = image_batch_at(ins, blockIdx.z);
    const image out = image_batch_at(outs, blockIdx.z);
    const int left = blockIdx.x * TILE;
    const int top = blockIdx.y * TILE;
    const int side = TILE + 2 * filter.radius;

    if (threadIdx.x == 0 && threadIdx.y == 0) {
        source.taps = 2 * filter.radius + 1;
#pragma unroll
        for (int distance = 0; distance <= GAUSSIAN_MAX_RADIUS; distance++)
            if (distance <= filter.radius)
                source.weights[filter.radius - distance] =
                    source.weights[filter.radius + distance] = filter.weights[distance];
    }
    for (int column = threadIdx.x; column < side; column += TILE) {
        int x = border_index(filter.border, left - filter.radius + column, in.width);
        for (int row = threadIdx.y; row < side; row += THREAD_ROWS) {
            int y = border_index(filter.border, top - filter.radius + row, in.height);
            source.pixels[row][column] = x < 0 || y < 0 ? 0 : image_pixel(in, y, x);
        }
    }
    __syncthreads();

    float blurred[TILE / THREAD_ROWS] = {};
    blur_tile(blurred, source);
    for (int i = 0; i < TILE / THREAD_ROWS; i++) {
        int x = left + threadIdx.x;
        int y = top + threadIdx.y + i * THREAD_ROWS;
        if (x < out.width && y < out.height)
            image_set_pixel(out, y, x, blurred[i]);
    }
}

void gaussian_gpu(image_batch out, image_batch in, const gaussian_filter *filter, gpu_stream stream)
{
    dim3 grid(divide_up(in.bounds.width, TILE), divide_up(in.bounds.height, TILE), in.count);
    LAUNCH(gaussian_tiles, grid, dim3(TILE, THREAD_ROWS), 0, stream, out, in, *filter);
}
