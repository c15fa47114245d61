/* Inputs for the kernels' tests, and the comparison of an output with its definition. */
#ifndef TESTS_KERNELS_FIXTURES_H
#define TESTS_KERNELS_FIXTURES_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "common/image.h"
#include "emulation.h"

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof((array)[0])))

/* The same sequence in [0, 1) for the same `*seed`. */
float random_fraction(uint32_t *seed);

/* `bytes` set to 0xff, `skew_bytes` past a multiple of 16, ending where ASan's red zone starts. */
void *buffer_create(size_t bytes, int skew_bytes);
void buffer_free(void *buffer);

enum { MAX_IMAGES = 4 };

typedef struct {
    int height;
    int width;
} image_size;

typedef struct {
    int count;
    image_size sizes[MAX_IMAGES]; /* A tensor has only the first. */
    int row_alignment_bytes;      /* Of separate images; 0 for a tensor. */
    int skew_pixels;              /* How far the batch starts from an aligned address. */
} batch_spec;

/* Every byte is 0xff, and under ASan the padding of rows may not be touched. */
image_batch batch_create(pixel_type type, batch_spec spec);

/* The same, filled with noise in which black and white are common, so that filters overshoot. */
image_batch batch_create_noise(pixel_type type, batch_spec spec);

/* Also fails the test if anything was written to the padding. */
void batch_free(image_batch batch);

/* Fails the test unless the pixel is within `tolerance` of `expected`; a NaN never is. */
void assert_pixel_near(image actual, int y, int x, double expected, double tolerance);

#endif
