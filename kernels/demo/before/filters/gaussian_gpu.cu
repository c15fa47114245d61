/* Gaussian blur in CUDA, directly: taps x taps reads of shared memory for each pixel. */
#include "filters/tiles.cuh"

static __device__ void blur_tile(float (&blurred)[TILE / THREAD_ROWS], const tile &source)
{
    for (int dy = 0; dy < source.taps; dy++) {
        for (int dx = 0; dx < source.taps; dx++) {
            float weight = source.weights[dy] * source.weights[dx];
            for (int i = 0; i < TILE / THREAD_ROWS; i++)
                blurred[i] +=
                    weight * source.pixels[threadIdx.y + i * THREAD_ROWS + dy][threadIdx.x + dx];
        }
    }
}
