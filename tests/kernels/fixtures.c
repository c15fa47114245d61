#define _POSIX_C_SOURCE 200809L
#include "fixtures.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Null unless ASan is linked in. */
__attribute__((weak)) void __asan_poison_memory_region(const volatile void *first, size_t bytes);
__attribute__((weak)) void __asan_unpoison_memory_region(const volatile void *first, size_t bytes);

enum { ALIGNMENT_BYTES = 16, UNWRITTEN = 0xff };

float random_fraction(uint32_t *seed)
{
    *seed = *seed * 1664525U + 1013904223U;
    return (float)(*seed >> 8) / (1 << 24);
}

void *buffer_create(size_t bytes, int skew_bytes)
{
    void *block = NULL;
    if (posix_memalign(&block, ALIGNMENT_BYTES, skew_bytes + bytes) != 0)
        abort();
    return (char *)memset(block, UNWRITTEN, skew_bytes + bytes) + skew_bytes;
}

void buffer_free(void *buffer)
{
    free((char *)buffer - (uintptr_t)buffer % ALIGNMENT_BYTES);
}

static void visit_padding(image_batch batch, void (*visit)(const volatile void *, size_t))
{
    for (int i = 0; visit && i < batch.count; i++) {
        image view = image_batch_at(batch, i);
        int row_bytes = view.width * pixel_bytes(view.type);
        for (int y = 0; y < view.height; y++)
            visit((char *)image_row(view, y) + row_bytes, view.pitch_bytes - row_bytes);
    }
}

image_batch batch_create(pixel_type type, batch_spec spec)
{
    image_size largest = spec.sizes[0];
    size_t bytes = (size_t)spec.count * largest.height * largest.width * pixel_bytes(type);
    image_place *places = NULL;
    if (spec.row_alignment_bytes) {
        places = buffer_create(spec.count * sizeof *places, 0);
        for (int i = 0; i < spec.count; i++) {
            places[i] = (image_place){.height = spec.sizes[i].height, .width = spec.sizes[i].width};
            largest.height = max_int(largest.height, places[i].height);
            largest.width = max_int(largest.width, places[i].width);
        }
        bytes = image_places_arrange(places, spec.count, type, spec.row_alignment_bytes);
    }
    void *pixels = buffer_create(bytes, spec.skew_pixels * pixel_bytes(type));
    image_batch batch = {spec.count, image_packed(pixels, type, largest.height, largest.width),
                         places};
    visit_padding(batch, __asan_poison_memory_region);
    return batch;
}

image_batch batch_create_noise(pixel_type type, batch_spec spec)
{
    image_batch batch = batch_create(type, spec);
    float white = type == PIXEL_U8 ? UINT8_MAX : 1;
    uint32_t seed = 1;
    for (int i = 0; i < batch.count; i++) {
        image view = image_batch_at(batch, i);
        for (int y = 0; y < view.height; y++)
            for (int x = 0; x < view.width; x++)
                image_set_pixel(view, y, x,
                                white * fminf(fmaxf(2 * random_fraction(&seed) - 0.5F, 0), 1));
    }
    return batch;
}

static void assert_unwritten(const volatile void *first, size_t bytes)
{
    for (size_t i = 0; i < bytes; i++)
        assert_int_equal(((const volatile uint8_t *)first)[i], UNWRITTEN);
}

void batch_free(image_batch batch)
{
    visit_padding(batch, __asan_unpoison_memory_region);
    visit_padding(batch, assert_unwritten);
    buffer_free(batch.bounds.pixels);
    buffer_free((void *)batch.places);
}

void assert_pixel_near(image actual, int y, int x, double expected, double tolerance)
{
    float pixel = image_pixel(actual, y, x);
    if (!(fabs(pixel - expected) <= tolerance))
        fail_msg("row %d, column %d of a %dx%d %s image is %.9g, not %.9g", y, x, actual.height,
                 actual.width, actual.type == PIXEL_U8 ? "u8" : "f32", pixel, expected);
}
