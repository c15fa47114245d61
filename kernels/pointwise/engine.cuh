/*
 * The kernel behind every formula. A plane is one long run of values, whatever its width. A thread
 * asks for all its quads before it looks at the parameters, so the loads wait together.
 */
#pragma once

#include "common/quad.cuh"
#include "pointwise/formula.h"

using quad_values = float[QUAD_PIXELS];

/* Whether both tensors have an aligned quad at every multiple of `step` values. */
__device__ inline bool quads_fit(const operation_call &call, int step)
{
    uintptr_t starts =
        reinterpret_cast<uintptr_t>(call.in.values) | reinterpret_cast<uintptr_t>(call.out.values);
    return starts % sizeof(float4) == 0 && step % QUAD_PIXELS == 0;
}

/* A WHOLE quad is aligned and complete. Of any other, only the first `count` values exist. */
template <bool WHOLE>
__device__ inline void read_values(quad_values &values, const float *first, int count)
{
    float4 whole = WHOLE ? load_quad(first) : float4{};
#pragma unroll
    for (int i = 0; i < QUAD_PIXELS; i++)
        values[i] = WHOLE ? quad_pixel(whole, i) : i < count ? __ldg(first + i) : 0;
}

template <bool WHOLE>
__device__ inline void write_values(float *first, int count, const quad_values &values)
{
    if constexpr (WHOLE) {
        /* nvcc would split a plain assignment, to share its last word with the other path. */
        __stwb(reinterpret_cast<float4 *>(first),
               make_quad(values[0], values[1], values[2], values[3]));
    } else {
#pragma unroll
        for (int i = 0; i < QUAD_PIXELS; i++)
            if (i < count)
                first[i] = values[i];
    }
}

/* What one thread holds: QUADS quads from each of up to PLANES planes. */
template <int PLANES_, int QUADS> struct pointwise_share {
    static constexpr int PLANES = PLANES_;
    static constexpr int STRIDE = POINTWISE_THREADS * QUAD_PIXELS;
    static constexpr int TILE = QUADS * STRIDE;
    quad_values values[PLANES][QUADS] = {};

    __device__ static int start(int quad)
    {
        return blockIdx.x * TILE + quad * STRIDE + threadIdx.x * QUAD_PIXELS;
    }

    template <bool WHOLE> __device__ void read(const float *plane, int planes, int size)
    {
#pragma unroll
        for (int c = 0; c < PLANES; c++, plane += size)
#pragma unroll
            for (int q = 0; q < QUADS; q++)
                if (c == 0 || c < planes)
                    read_values<WHOLE>(values[c][q], plane + start(0) + q * STRIDE,
                                       size - start(q));
    }

    template <bool WHOLE> __device__ void write(float *plane, int planes, int size) const
    {
#pragma unroll
        for (int c = 0; c < PLANES; c++, plane += size)
#pragma unroll
            for (int q = 0; q < QUADS; q++)
                if (c == 0 || c < planes)
                    write_values<WHOLE>(plane + start(0) + q * STRIDE, size - start(q),
                                        values[c][q]);
    }

    /* The compiler drops the coordinates for a formula that ignores them. */
    template <typename Formula> __device__ void map(int width, const Formula &formula)
    {
#pragma unroll
        for (int q = 0; q < QUADS; q++) {
            int y = static_cast<unsigned>(start(q)) / width;
            int x = start(q) - y * width;
#pragma unroll
            for (int i = 0; i < QUAD_PIXELS; i++) {
                if constexpr (PLANES == 1) {
                    values[0][q][i] = formula(sample{values[0][q][i], start(q) | i, y, x});
                } else {
                    rgb pixel = formula(rgb{values[0][q][i], values[1][q][i], values[2][q][i]});
                    values[0][q][i] = pixel.red;
                    values[1][q][i] = pixel.green;
                    values[2][q][i] = pixel.blue;
                }
                bool wraps = ++x == width;
                x = wraps ? 0 : x;
                y += wraps;
            }
        }
    }
};

/* The grid is tiles by channels by images. For PIXELS, a block takes all the channels. */
template <typename Formula>
__global__ void __launch_bounds__(POINTWISE_THREADS, 4) pointwise_tile(operation_call call)
{
    using share_type = typename Formula::share;
    const int size = tensor_plane_size(call.in);
    const plane_shape shape = {static_cast<int>(blockIdx.y), call.in.height, call.in.width};
    const float *in = tensor_plane(call.in, blockIdx.z, shape.channel);
    float *out = tensor_plane(call.out, blockIdx.z, shape.channel);
    const bool whole =
        quads_fit(call, size) && static_cast<int>(blockIdx.x) < size / share_type::TILE;

    share_type share;
    if (whole)
        share.template read<true>(in, call.in.channels, size);
    else
        share.template read<false>(in, call.in.channels, size);
    Formula::apply(share, call.parameters, blockIdx.z, shape);
    if (whole)
        share.template write<true>(out, call.out.channels, size);
    else
        share.template write<false>(out, call.out.channels, size);
}

template <typename Formula> void pointwise_launch(const operation_call *call, gpu_stream stream)
{
    using share_type = typename Formula::share;
    dim3 grid(divide_up(tensor_plane_size(call->in), share_type::TILE),
              divide_up(call->in.channels, share_type::PLANES), call->in.count);
    LAUNCH(pointwise_tile<Formula>, grid, POINTWISE_THREADS, 0, stream, *call);
}

/* 64 and 96 bytes in flight for each thread. */
using share_VALUES = pointwise_share<1, 4>;
using share_PIXELS = pointwise_share<3, 2>;
#define FORMULA_VALUES(op) op##_value
#define FORMULA_PIXELS(op) op##_pixel

/* Makes a row's kernel and its launch. */
#define POINTWISE_KERNEL(op, kind, setup, ...)                                             \
    namespace formula                                                                      \
    {                                                                                      \
    struct op {                                                                            \
        using share = share_##kind;                                                        \
        __device__ static void apply(share &held, [[maybe_unused]] const void *parameters, \
                                     [[maybe_unused]] int index, plane_shape shape)        \
        {                                                                                  \
            PLAN_##setup(op, parameters, index, shape);                                    \
            held.map(shape.width, [&](auto in) { return FORMULA_##kind(op)(in, plan); });  \
        }                                                                                  \
    };                                                                                     \
    }                                                                                      \
    void op##_gpu(const operation_call *call, gpu_stream stream)                           \
    {                                                                                      \
        pointwise_launch<formula::op>(call, stream);                                       \
    }
