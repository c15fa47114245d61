/*
 * The elastic transform, in one kernel; the field never reaches device memory. For a block's tile,
 * each thread smooths a column of noise as it draws it, then a run of a row from shared memory.
 * Then the block samples the image.
 */
#include "warps/elastic.h"
#include "warps/sample.cuh"
#include "warps/warps.h"

namespace
{

constexpr int RUN = 16; /* Outputs that a thread smooths at once, and the tile's height. */
constexpr int RUN_INPUTS = RUN + 2 * ELASTIC_RADIUS;
constexpr int ROUND_WIDTH = WARP_BLOCK_SIZE / RUN * SAMPLES_PER_THREAD;
constexpr int TILE_WIDTH = (WARP_BLOCK_SIZE - 2 * ELASTIC_RADIUS) / ROUND_WIDTH * ROUND_WIDTH;

/* With RUN - 1 zeros on each side, so that every input of a run has a weight for every output. */
struct padded_weights {
    float values[ELASTIC_TAPS + 2 * (RUN - 1)];
};

/* The odd pitch puts a column's rows in different banks. */
struct field_tile {
    float x[RUN][WARP_BLOCK_SIZE + 1], y[RUN][WARP_BLOCK_SIZE + 1];

    __device__ point at(int row, int column) const
    {
        return {x[row][column], y[row][column]};
    }

    __device__ void set(int row, int column, point value)
    {
        x[row][column] = value.x;
        y[row][column] = value.y;
    }
};

/* Takes each input once, and adds it to every sum. */
template <typename Input>
__device__ void smooth_run(point (&sums)[RUN], const padded_weights &weights, const Input &input)
{
#pragma unroll 13
    for (int i = 0; i < RUN_INPUTS; i++) {
        point value = input(i);
#pragma unroll
        for (int j = 0; j < RUN; j++) {
            float weight = weights.values[RUN - 1 + i - j];
            sums[j].x += weight * value.x;
            sums[j].y += weight * value.y;
        }
    }
}

/* Leaves column `x` of the image in the thread's column of the tile. */
__device__ void smooth_column(field_tile &tile, const padded_weights &weights, tensor in,
                              uint32_t seed, int x, int top)
{
    point sums[RUN] = {};
    if (x >= 0 && x < in.width)
        smooth_run(sums, weights, [&](int i) {
            int y = top - ELASTIC_RADIUS + i;
            point noise = elastic_noise(seed, static_cast<uint32_t>(y) * in.width + x);
            return y >= 0 && y < in.height ? noise : point{};
        });
#pragma unroll
    for (int row = 0; row < RUN; row++)
        tile.set(row, threadIdx.x, sums[row]);
}

/* In place, which drops the margin: the tile's first column becomes the output's. */
__device__ void smooth_rows(field_tile &tile, const padded_weights &weights, int columns)
{
    const int row = threadIdx.x % RUN, first = threadIdx.x - row;
    point sums[RUN] = {};
    if (first < columns)
        smooth_run(sums, weights, [&](int i) { return tile.at(row, first + i); });
    __syncthreads();
#pragma unroll
    for (int i = 0; i < RUN; i++)
        tile.set(row, first + i, sums[i]);
}

__global__ void __launch_bounds__(WARP_BLOCK_SIZE, 3)
    elastic_tile(operation_call call, padded_weights weights)
{
    __shared__ field_tile tile;
    const auto given =
        static_cast<const elastic_transform_parameters *>(call.parameters)[blockIdx.z];
    const tensor in = tensor_image(call.in, blockIdx.z), out = tensor_image(call.out, blockIdx.z);
    const int left = blockIdx.x * TILE_WIDTH, top = blockIdx.y * RUN;
    const int columns = min_int(TILE_WIDTH, in.width - left), thread = threadIdx.x;

    smooth_column(tile, weights, in, given.seed, left - ELASTIC_RADIUS + thread, top);
    __syncthreads();
    smooth_rows(tile, weights, columns);
    __syncthreads();

    constexpr int ACROSS = WARP_BLOCK_SIZE / RUN;
    const int row = thread / ACROSS;
#pragma unroll 1
    for (int first = thread % ACROSS; first < columns; first += ROUND_WIDTH)
        sample_pixels<ACROSS>(out, in, left + first, top + row, [&](int x) {
            return elastic_source(in, given.alpha, point_at(x, top + row), tile.at(row, x - left));
        });
}

} // namespace

void elastic_transform_launch(const operation_call *call, gpu_stream stream)
{
    padded_weights weights = {};
    elastic_weights(weights.values + RUN - 1);
    dim3 grid(divide_up(call->in.width, TILE_WIDTH), divide_up(call->in.height, RUN),
              call->in.count);
    LAUNCH(elastic_tile, grid, WARP_BLOCK_SIZE, 0, stream, *call, weights);
}
