/*
 * Views of single-channel images. A view owns nothing, and its pixels may be in host or in device
 * memory; the functions that touch pixels need them on the host.
 */
#ifndef KERNELS_IMAGE_H
#define KERNELS_IMAGE_H

#include <stddef.h>
#include <stdint.h>

#include "common/portable.h"

typedef enum { PIXEL_U8, PIXEL_F32 } pixel_type;

typedef struct {
    void *pixels;
    pixel_type type;
    int height;
    int width;
    int pitch_bytes; /* From one row to the next. */
} image;

/* Where a separate image lies in its batch. An offset stays true when the batch is copied. */
typedef struct {
    size_t offset_bytes;
    int height;
    int width;
    int pitch_bytes;
} image_place;

/* Images of one type: a dense N x H x W tensor, or separate images that may differ in size. */
typedef struct {
    int count;                 /* At most 65,535, since it becomes a grid's depth. */
    image bounds;              /* The batch's first byte, its type and its largest sides. */
    const image_place *places; /* One for each separate image; NULL for a tensor. */
} image_batch;

HOST_AND_DEVICE int pixel_bytes(pixel_type type)
{
    return type == PIXEL_U8 ? 1 : 4;
}

/* A view whose rows follow each other without padding. */
HOST_AND_DEVICE image image_packed(void *pixels, pixel_type type, int height, int width)
{
    image packed = {pixels, type, height, width, width * pixel_bytes(type)};
    return packed;
}

/* From the first pixel to the end of the last row's padding. */
HOST_AND_DEVICE size_t image_bytes(image view)
{
    return (size_t)view.height * view.pitch_bytes;
}

HOST_AND_DEVICE void *image_row(image view, int y)
{
    /* Neither is negative, and a GPU multiplies unsigned words into an address in one step. */
    return (char *)view.pixels + (size_t)(unsigned)y * (unsigned)view.pitch_bytes;
}

HOST_AND_DEVICE float image_pixel(image view, int y, int x)
{
    const void *row = image_row(view, y);
    return view.type == PIXEL_U8 ? (float)((const uint8_t *)row)[x] : ((const float *)row)[x];
}

/* For a u8 image, `value` lies in [0, 255] and is rounded to the nearest level. */
HOST_AND_DEVICE void image_set_pixel(image view, int y, int x, float value)
{
    void *row = image_row(view, y);
    if (view.type == PIXEL_U8)
        ((uint8_t *)row)[x] = (uint8_t)(value + 0.5F); // NOLINT(*-roundings): never negative
    else
        ((float *)row)[x] = value;
}

HOST_AND_DEVICE image image_batch_at(image_batch batch, int index)
{
    image view = batch.bounds;
    size_t offset_bytes = index * image_bytes(view);
    if (batch.places) {
        image_place place = batch.places[index];
        offset_bytes = place.offset_bytes;
        view.height = place.height;
        view.width = place.width;
        view.pitch_bytes = place.pitch_bytes;
    }
    view.pixels = (char *)view.pixels + offset_bytes;
    return view;
}

/*
 * Given the sizes in `places`, lays the images out one after another with every row starting at a
 * multiple of `alignment_bytes`. Returns the bytes that they take.
 */
static inline size_t image_places_arrange(image_place *places, int count, pixel_type type,
                                          int alignment_bytes)
{
    size_t total_bytes = 0;
    for (image_place *place = places; place < places + count; place++) {
        place->offset_bytes = total_bytes;
        place->pitch_bytes =
            divide_up(place->width * pixel_bytes(type), alignment_bytes) * alignment_bytes;
        total_bytes += (size_t)place->height * place->pitch_bytes;
    }
    return total_bytes;
}

#endif
