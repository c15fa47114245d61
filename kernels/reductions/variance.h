/*
 * The unbiased variance along one dimension of a dense float tensor. Nothing here allocates or
 * keeps state.
 */
#ifndef KERNELS_VARIANCE_H
#define KERNELS_VARIANCE_H

#include <stddef.h>

#include "common/portable.h"

/* Any tensor, seen as outer x length x inner. The output is outer x inner, and under 2^31 values.
 */
typedef struct {
    int outer;
    int length; /* The dimension that is reduced; at least 2. */
    int inner;
} variance_shape;

HOST_AND_DEVICE int variance_outputs(variance_shape shape)
{
    return shape.outer * shape.inner;
}

HOST_AND_DEVICE size_t variance_inputs(variance_shape shape)
{
    return (size_t)variance_outputs(shape) * shape.length;
}

/* The index of an output's first input. The others follow, `inner` apart. */
HOST_AND_DEVICE size_t variance_first_input(variance_shape shape, int output)
{
    return (size_t)(output / shape.inner) * shape.length * shape.inner + output % shape.inner;
}

/* One output: the mean, then the squared distances from it, in double precision. */
C_LINKAGE double variance_definition(const float *in, variance_shape shape, int output);

/* The C code. */
C_LINKAGE void variance_cpu(float *out, const float *in, variance_shape shape);

/* The device memory that variance_gpu overwrites besides its output; may be 0. */
C_LINKAGE size_t variance_workspace_bytes(variance_shape shape);

/* Queues the reduction of a tensor in device memory. A failure is left as CUDA's last error. */
C_LINKAGE void variance_gpu(float *out, const float *in, variance_shape shape, void *workspace,
                            gpu_stream stream);

#endif
