/* The random stream from which an operation draws one image's parameters, on the host. */
#ifndef KERNELS_DRAW_H
#define KERNELS_DRAW_H

#include <stdint.h>

/* Any value is a good seed. */
typedef struct {
    uint64_t state;
} draw_stream;

/* The SplitMix64 generator (Steele, Lea and Flood). */
static inline uint32_t draw_bits(draw_stream *stream)
{
    uint64_t bits = stream->state += 0x9e3779b97f4a7c15U;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
    return (uint32_t)(bits >> 32);
}

static inline float draw_uniform(draw_stream *stream, float low, float high)
{
    return low + (high - low) * (float)(draw_bits(stream) >> 8) * 0x1p-24F;
}

/* Both ends can be drawn. */
static inline int draw_int(draw_stream *stream, int low, int high)
{
    return low + (int)((uint64_t)draw_bits(stream) * (uint64_t)(high - low + 1) >> 32);
}

#endif
