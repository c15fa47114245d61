/* kornia's operations on histograms. The range is that of kornia's own benchmark. */
#include "histograms/histogram.h"

static size_t plane_count(tensor in)
{
    return (size_t)in.count * in.channels;
}

static size_t auto_contrast_bytes(tensor in)
{
    return plane_count(in) * sizeof(contrast_workspace);
}

static size_t equalize_bytes(tensor in)
{
    return plane_count(in) * sizeof(bin_counts);
}

static size_t clahe_bytes(tensor in)
{
    return plane_count(in) * CLAHE_TILES * (sizeof(bin_counts) + sizeof(clahe_table));
}

static void draw_clahe(void *parameters, draw_stream *stream, tensor in)
{
    (void)in;
    clahe_parameters *drawn = parameters;
    drawn->clip_limit = draw_uniform(stream, 10, 40);
}

#define HISTOGRAM(id)                                                        \
    .name = #id, .workspace_bytes = id##_bytes, .reference = id##_reference, \
    .launch = KERNEL(id##_gpu), .kernels = "*::" #id "_*", .block_size = HISTOGRAM_THREADS

const operation HISTOGRAM_OPERATIONS[] = {
    {HISTOGRAM(auto_contrast), .tolerance = 3e-7},
    {HISTOGRAM(equalize), .tolerance = 0},
    {HISTOGRAM(clahe), .parameter_bytes = sizeof(clahe_parameters), .draw = draw_clahe,
     .tolerance = 1e-6},
    {0},
};
