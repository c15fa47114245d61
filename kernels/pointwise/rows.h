/* Turns the rows that formula.h describes into C references and entries of a table. */
#ifndef KERNELS_POINTWISE_ROWS_H
#define KERNELS_POINTWISE_ROWS_H

#include "pointwise/formula.h"

static inline rgb rgb_read(tensor view, int index)
{
    if (view.channels == 1)
        return rgb_of(view.values[index], 0, 0);
    return rgb_of(view.values[index], tensor_plane(view, 0, 1)[index],
                  tensor_plane(view, 0, 2)[index]);
}

static inline void rgb_write(tensor view, int index, rgb pixel)
{
    view.values[index] = pixel.red;
    if (view.channels == 1)
        return;
    tensor_plane(view, 0, 1)[index] = pixel.green;
    tensor_plane(view, 0, 2)[index] = pixel.blue;
}

#define REFERENCE_VALUES(op, setup)                                      \
    static void op##_reference(const operation_call *call)               \
    {                                                                    \
        plane_shape shape = {0, call->in.height, call->in.width};        \
        for (; shape.channel < call->in.channels; shape.channel++) {     \
            PLAN_##setup(op, call->parameters, 0, shape);                \
            const float *in = tensor_plane(call->in, 0, shape.channel);  \
            float *out = tensor_plane(call->out, 0, shape.channel);      \
            for (int y = 0, i = 0; y < shape.height; y++)                \
                for (int x = 0; x < shape.width; x++, i++)               \
                    out[i] = op##_value((sample){in[i], i, y, x}, plan); \
        }                                                                \
    }

#define REFERENCE_PIXELS(op, setup)                                           \
    static void op##_reference(const operation_call *call)                    \
    {                                                                         \
        plane_shape shape = {0, call->in.height, call->in.width};             \
        PLAN_##setup(op, call->parameters, 0, shape);                         \
        for (int i = 0; i < shape.height * shape.width; i++)                  \
            rgb_write(call->out, i, op##_pixel(rgb_read(call->in, i), plan)); \
    }

#define DRAW_DRAWN(op)                                                          \
    static void op##_draw_any(void *parameters, draw_stream *stream, tensor in) \
    {                                                                           \
        op##_draw(parameters, (drawing){stream, in});                           \
    }
#define DRAW_PREPARED DRAW_DRAWN
#define DRAW_FIXED(op)

#define FIELDS_DRAWN(op) .parameter_bytes = sizeof(op##_parameters), .draw = op##_draw_any
#define FIELDS_PREPARED FIELDS_DRAWN
#define FIELDS_FIXED(op) .draw = NULL

/* Apply a list to the first before a table, and to the second inside it. */
#define POINTWISE_FUNCTIONS(op, kind, setup, ...) REFERENCE_##kind(op, setup) DRAW_##setup(op)
#define POINTWISE_ENTRY(op, kind, setup, ...)         \
    {.name = #op,                                     \
     FIELDS_##setup(op),                              \
     .reference = op##_reference,                     \
     .launch = KERNEL(op##_gpu),                      \
     .kernels = "*pointwise_tile<formula::" #op ">*", \
     .block_size = POINTWISE_THREADS,                 \
     __VA_ARGS__},

#endif
