/* Gaussian blur in CUDA, separably: little over 2 x taps reads of shared memory for each pixel. */
#include "filters/tiles.cuh"

static __device__ void blur_tile(float (&blurred)[TILE / THREAD_ROWS], const tile &source)
{
    __shared__ float blurred_along[PADDED_TILE][TILE];
    for (int row = threadIdx.y; row < TILE + source.taps - 1; row += THREAD_ROWS) {
        float sum = 0;
        for (int dx = 0; dx < source.taps; dx++)
            sum += source.weights[dx] * source.pixels[row][threadIdx.x + dx];
        blurred_along[row][threadIdx.x] = sum;
    }
    __syncthreads();

    for (int dy = 0; dy < source.taps; dy++)
        for (int i = 0; i < TILE / THREAD_ROWS; i++)
            blurred[i] +=
                source.weights[dy] * blurred_along[threadIdx.y + i * THREAD_ROWS + dy][threadIdx.x];
}
