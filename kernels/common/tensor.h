/* A view of float images as kornia lays them out: dense, N x C x H x W. It owns nothing. */
#ifndef KERNELS_TENSOR_H
#define KERNELS_TENSOR_H

#include <stddef.h>

#include "common/portable.h"

typedef struct {
    float *values; /* In host or in device memory, at any multiple of four bytes. */
    int count;     /* count * channels is at most 65,535, since it becomes a grid's depth. */
    int channels;
    int height;
    int width; /* height * width is below 2^30. */
} tensor;

HOST_AND_DEVICE int tensor_plane_size(tensor view)
{
    return view.height * view.width;
}

HOST_AND_DEVICE size_t tensor_size(tensor view)
{
    return (size_t)view.count * view.channels * tensor_plane_size(view);
}

HOST_AND_DEVICE size_t tensor_bytes(tensor view)
{
    return tensor_size(view) * sizeof(float);
}

HOST_AND_DEVICE float *tensor_plane(tensor view, int index, int channel)
{
    return view.values + (size_t)(index * view.channels + channel) * tensor_plane_size(view);
}

/* One image of the batch, as a batch of one. */
HOST_AND_DEVICE tensor tensor_image(tensor view, int index)
{
    view.values = tensor_plane(view, index, 0);
    view.count = 1;
    return view;
}

#endif
