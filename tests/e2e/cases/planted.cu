// Each kernel has one edit under HEAD. Those in `mistakes` are slow, and those in `harmless` are
// not.
#include <cuda_fp16.h>
#include <mma.h>

#ifdef HEAD
#define EITHER(base, head) head
#else
#define EITHER(base, head) base
#endif
#define INDEX (blockIdx.x * blockDim.x + threadIdx.x)

namespace mistakes
{
__global__ void stray_double(float *data)
{
    float x = data[INDEX];
    data[INDEX] = x * EITHER(0.7f, 0.7) + x * x; // double
}

__global__ void lost_vector_load(float *out, const EITHER(float4, float) * in)
{
#ifdef HEAD
    const float *v = in + 4 * INDEX;
    out[INDEX] = v[0] + v[1] + v[2] + v[3]; // scalars
#else
    float4 v = in[INDEX];
    out[INDEX] = v.x + v.y + v.z + v.w;
#endif
}

__global__ void __maxnreg__(EITHER(128, 32)) spill(float *data, EITHER(int, long) rounds)
{
    float live[60];
#pragma unroll
    for (int i = 0; i < 60; i++)
        live[i] = data[i * 256 + threadIdx.x];
#pragma unroll 1
    for (int round = 0; round < rounds; round++)
#pragma unroll
        for (int i = 0; i < 60; i++)
            live[i] = live[i] * live[(i + 1) % 60] + 1;
#pragma unroll
    for (int i = 0; i < 60; i++)
        data[i * 256 + threadIdx.x] = live[i];
}

__global__ void float_division(float *data, float scale)
{
    data[INDEX] = EITHER(data[INDEX] * scale, data[INDEX] / scale);
}

__global__ void integer_division(int *data, int width)
{
    data[INDEX] = EITHER(data[INDEX] & (width - 1), data[INDEX] % width); // modulo
}

__global__ void atomic(float *sums, const float *in)
{
    EITHER(sums[INDEX] += in[INDEX], atomicAdd(&sums[INDEX], in[INDEX])); // atomicAdd
}

__global__ void lost_tensor_cores(float *c, const half *a, const half *b)
{
#ifdef HEAD
    float sum = 0;
    for (int k = 0; k < 16; k++)
        sum += (float)a[threadIdx.y * 16 + k] * (float)b[k * 16 + threadIdx.x];
    c[threadIdx.y * 16 + threadIdx.x] = sum;
#else
    using namespace nvcuda::wmma;
    fragment<matrix_a, 16, 16, 16, half, row_major> left;
    fragment<matrix_b, 16, 16, 16, half, row_major> right;
    fragment<accumulator, 16, 16, 16, float> sum;
    fill_fragment(sum, 0);
    load_matrix_sync(left, a, 16);
    load_matrix_sync(right, b, 16);
    mma_sync(sum, left, right, sum);
    store_matrix_sync(c, sum, 16, mem_row_major);
#endif
}

__global__ void lost_padding(float *out, const float *in)
{
    __shared__ float tile[32][EITHER(33, 32)];
    tile[threadIdx.y][threadIdx.x] = in[threadIdx.y * 32 + threadIdx.x];
    __syncthreads();
    out[threadIdx.y * 32 + threadIdx.x] = tile[threadIdx.x][threadIdx.y];
}

__global__ void local_array(float *data, int pick)
{
    float window[32];
    for (int i = 0; i < 32; i++)
        window[i] = 0;
    for (int i = 0; i < pick; i++)
        window[EITHER(3, (int)data[i] & 31)] += data[INDEX + i];
    data[INDEX] = window[3];
}

__global__ void __launch_bounds__(128) large_tile(float *data)
{
    __shared__ float tile[EITHER(1024, 12000)];
    tile[threadIdx.x] = data[INDEX];
    __syncthreads();
    data[INDEX] = tile[127 - threadIdx.x];
}

__global__ void lost_fast_math(float *data)
{
    data[INDEX] = EITHER(__expf(data[INDEX]), expf(data[INDEX]));
}

__global__ void strided(float *out, const float *in, int height)
{
    out[INDEX] = in[EITHER(INDEX, threadIdx.x * height + blockIdx.x)];
}
} // namespace mistakes

namespace harmless
{
__global__ void other_constant(float *data)
{
    data[INDEX] *= EITHER(3.f, 5.f);
}

__global__ void unrolled(double *data, int count, double scale)
{
    constexpr int times = EITHER(1, 4);
#pragma unroll times
    for (int i = 0; i < count; i++)
        atomicAdd(&data[i], data[INDEX + count] / scale);
}

__global__ void bounds_check(float *data, int count)
{
    if (EITHER(true, INDEX < count))
        data[INDEX] += 1;
}

__global__ void swapped_parameters(EITHER(float *data, int offset), EITHER(int offset, float *data))
{
    data[INDEX + offset] += 1;
}

__global__ void EITHER(old_name, new_name)(float *data)
{
    data[INDEX] = sqrtf(data[INDEX]);
}

__global__ void wider_loads(float *out, const EITHER(float, float4) * in)
{
    const auto *v = in + EITHER(4, 1) * INDEX;
    out[INDEX] = EITHER(v[0] + v[1] + v[2] + v[3], v->x + v->y + v->z + v->w);
}

__global__ void smaller_tile(float *data)
{
    __shared__ float tile[EITHER(2048, 1024)];
    tile[threadIdx.x] = data[INDEX];
    __syncthreads();
    data[INDEX] = tile[threadIdx.x ^ 1];
}
} // namespace harmless
