/*
 * A quad is four neighbouring pixels, moved by one instruction: a 32-bit word of u8 pixels, the
 * first in its lowest byte, or a float4. Image kernels read and write quads wherever they can.
 */
#pragma once

#include "common/image.h"
#include "common/launch.cuh"

constexpr int QUAD_PIXELS = 4;

template <typename Pixel> struct quad_storage {
    using type = float4;
};
template <> struct quad_storage<uint8_t> {
    using type = unsigned;
};
template <typename Pixel> using quad = typename quad_storage<Pixel>::type;

template <typename Pixel> __device__ inline Pixel *row_of(const image &view, int y)
{
    return static_cast<Pixel *>(image_row(view, y));
}

/* The view from column `x` on. Taken outside a loop over rows, it leaves one multiply-add a row. */
template <typename Pixel> __device__ inline image columns_from(image view, int x)
{
    view.pixels = static_cast<Pixel *>(view.pixels) + x;
    view.width -= x;
    return view;
}

/* Whether, in every row, a quad may start at each column that is a multiple of four. */
template <typename Pixel> __device__ inline bool quads_are_aligned(const image &view)
{
    return (reinterpret_cast<uintptr_t>(view.pixels) | view.pitch_bytes) % sizeof(quad<Pixel>) == 0;
}

/* `first` is aligned, and nothing writes to it while the kernel runs. */
template <typename Pixel> __device__ inline quad<Pixel> load_quad(const Pixel *first)
{
    return __ldg(reinterpret_cast<const quad<Pixel> *>(first));
}

/* Joins the lowest byte of each argument. */
__device__ inline unsigned make_quad(unsigned a, unsigned b, unsigned c, unsigned d)
{
    return __byte_perm(__byte_perm(a, b, 0x40), __byte_perm(c, d, 0x40), 0x5410);
}

__device__ inline float4 make_quad(float a, float b, float c, float d)
{
    return make_float4(a, b, c, d);
}

__device__ inline uint8_t quad_pixel(unsigned pixels, int index)
{
    return pixels >> (8 * index);
}

__device__ inline float quad_pixel(float4 pixels, int index)
{
    return index == 0 ? pixels.x : index == 1 ? pixels.y : index == 2 ? pixels.z : pixels.w;
}

/*
 * From 2^23 on, a float's lowest bits count in ones. Going through that number converts between u8
 * and float with an addition, which runs several times as fast as a conversion instruction.
 */
constexpr float TWO_TO_23 = 8388608.0F;
constexpr unsigned TWO_TO_23_BITS = 0x4b000000U;

__device__ inline float quad_float(unsigned pixels, int index)
{
    return __uint_as_float(__byte_perm(pixels, TWO_TO_23_BITS, 0x7650 + index)) - TWO_TO_23;
}

__device__ inline float quad_float(float4 pixels, int index)
{
    return quad_pixel(pixels, index);
}

/* For u8, `values` lie in [0, 255] and are rounded to the nearest level. */
template <typename Pixel> __device__ inline quad<Pixel> quad_from_floats(float4 values)
{
    if constexpr (sizeof(Pixel) == 1) {
        auto level = [](float value) { return __float_as_uint(value + TWO_TO_23); };
        return make_quad(level(values.x), level(values.y), level(values.z), level(values.w));
    } else {
        return values;
    }
}

/* Writes the first four pixels of a row, or as many as it has. */
template <typename Pixel>
__device__ inline void store_quad(const image &view, int y, quad<Pixel> pixels)
{
    Pixel *first = row_of<Pixel>(view, y);
    if (quads_are_aligned<Pixel>(view) && view.width >= QUAD_PIXELS) {
        *reinterpret_cast<quad<Pixel> *>(first) = pixels;
        return;
    }
#pragma unroll
    for (int i = 0; i < QUAD_PIXELS; i++)
        if (i < view.width)
            first[i] = quad_pixel(pixels, i);
}
