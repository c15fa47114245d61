/*
 * Resize on the GPU. The taps are laid out once on the host, as tables that the caller copies to a
 * workspace in device memory; each resize then only reads them.
 *
 * The kernel reads quads: four pixels, starting at a multiple of four. So each output's taps are
 * padded with zeros to a window of whole quads. In f32 the window starts at a quad. In u8 one
 * instruction shifts pixels from quad to quad, so it starts at the first tap, and one more is read.
 */
#ifndef KERNELS_RESIZE_GPU_H
#define KERNELS_RESIZE_GPU_H

#include "resampling/resize.h"

enum {
    RESIZE_MAX_WINDOW_QUADS = 4,
    RESIZE_MAX_U8_TILE_HEIGHT = 128,
    RESIZE_MAX_F32_TILE_HEIGHT = 64,
    RESIZE_MAX_TILE_QUADS = 20 /* With the tile's weights, under 45 KiB of shared memory in f32. */
};

/* The weights of one quad. */
typedef union {
    float f32[4];
    /*
     * The GPU multiplies four pairs of bytes in one instruction, so each fixed weight is cut
     * into three signed digits of base 256.
     */
    struct {
        int8_t digits[3][4]; /* The lowest digit of all four weights comes first. */
        int32_t shift_bits;  /* From the first quad that is read to the window; at most 32. */
    } u8;
} resize_quad_weights;

/*
 * The tables have an entry for each output column and row of each image:
 *
 *     resize_quad_weights weights[window_quads][entries];
 *     int first_quad[entries];
 */
typedef struct {
    int entries;
    int entries_per_image; /* 0 if the images are of one size and share their entries. */
    int first_row_entry;   /* An image's columns come before its rows. */
    int window_quads;
    int read_quads;
    int tile_height; /* The output rows that one block makes. */
    int tile_quads;  /* The most quads of input rows that lie under one tile. */
} resize_layout;

typedef struct {
    resize_layout layout;
    void *tables; /* In host memory; the caller frees it. */
    size_t table_bytes;
} resize_workspace;

/* Reads only the sizes, so `places` must be on the host. Fails as resize_plan_init does. */
C_LINKAGE bool resize_workspace_init(resize_workspace *workspace, image_batch out, image_batch in,
                                     resize_filter filter);

/*
 * Queues the resize of a batch in device memory. `tables` is the workspace's copy there, aligned to
 * 16 bytes. A failure is left as CUDA's last error.
 */
C_LINKAGE void resize_gpu(image_batch out, image_batch in, const resize_layout *layout,
                          const void *tables, gpu_stream stream);

#endif
