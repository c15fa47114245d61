/*
 * One of kornia's image operations, as a row of its family's table. The drivers that time and
 * verify the operations know nothing else about them.
 */
#ifndef KERNELS_OPERATION_H
#define KERNELS_OPERATION_H

#include "common/draw.h"
#include "common/tensor.h"

/* Everything is in host memory for a reference, and in device memory for a launch. */
typedef struct {
    tensor out;
    tensor in;              /* In [0, 1]. It is never written to. */
    const void *parameters; /* One set for each image. */
    void *workspace;        /* Aligned to 16. It holds rubbish at the start of each call. */
} operation_call;

/*
 * Queues the kernels for a whole batch. It neither allocates nor synchronises, so that it can be
 * captured in a graph. A failure is left as CUDA's last error.
 */
typedef void operation_launch(const operation_call *call, gpu_stream stream);

typedef enum { GRAY_OR_RGB, GRAY_ONLY, RGB_ONLY } operation_channels;

/* Where a field has a default, leaving it out gives that. */
typedef struct {
    const char *name;
    operation_channels channels;
    int smallest_side; /* Of an input. Default: 1. */

    size_t parameter_bytes; /* For one image. Default: none, and then no `draw`. */
    void (*draw)(void *parameters, draw_stream *stream, tensor in);

    /* These use only the sizes of their tensors. */
    tensor (*output_shape)(tensor in);    /* Default: that of the input. */
    size_t (*scratch_bytes)(tensor in);   /* The reference's workspace. Default: none. */
    size_t (*workspace_bytes)(tensor in); /* The launch's. Default: none. */
    size_t (*read_bytes)(tensor out, tensor in, const void *parameters); /* One image's; all. */

    void (*reference)(const operation_call *call); /* Plain C, for a batch of one. */
    operation_launch *launch;                      /* Given as KERNEL(function). */
    const char *kernels; /* Fits the names of the kernels that it launches; see kp_launches. */
    int block_size;      /* Of all of those; 0 if they differ. */

    /*
     * How far a launch's output may lie from the reference's. The second is added for each pixel of
     * the input's longer side, since a float holds a large coordinate less exactly.
     */
    double tolerance;
    double tolerance_per_pixel;
} operation;

/* The build sets KERNELS_CUDA, for a table, to whether it links the kernels. */
#define KERNEL(function) (KERNELS_CUDA ? (function) : NULL)

static inline tensor operation_output_shape(const operation *row, tensor in)
{
    return row->output_shape ? row->output_shape(in) : in;
}

static inline size_t operation_scratch_bytes(const operation *row, tensor in)
{
    in.count = 1;
    return row->scratch_bytes ? row->scratch_bytes(in) : 0;
}

static inline size_t operation_workspace_bytes(const operation *row, tensor in)
{
    return row->workspace_bytes ? row->workspace_bytes(in) : 0;
}

static inline double operation_tolerance(const operation *row, tensor in)
{
    return row->tolerance + row->tolerance_per_pixel * max_int(in.height, in.width);
}

/* Fills in the parameters of every image of `in`. */
static inline void operation_draw(const operation *row, void *parameters, uint64_t seed, tensor in)
{
    draw_stream stream = {seed};
    for (int i = 0; row->draw && i < in.count; i++)
        row->draw((char *)parameters + i * row->parameter_bytes, &stream, in);
}

/* Runs the reference on each image of a batch. */
static inline void operation_reference(const operation *row, const operation_call *call)
{
    for (int i = 0; i < call->in.count; i++) {
        operation_call one = {tensor_image(call->out, i), tensor_image(call->in, i),
                              (const char *)call->parameters + i * row->parameter_bytes,
                              call->workspace};
        row->reference(&one);
    }
}

#endif
