/* The references of the operations on histograms: one plane at a time. */
#include "histograms/histogram.h"

#include <string.h>

void auto_contrast_reference(const operation_call *call)
{
    int size = tensor_plane_size(call->in);
    for (int channel = 0; channel < call->in.channels; channel++) {
        const float *in = tensor_plane(call->in, 0, channel);
        float *out = tensor_plane(call->out, 0, channel);
        float lowest = in[0];
        float highest = in[0];
        for (int i = 1; i < size; i++) {
            lowest = in[i] < lowest ? in[i] : lowest;
            highest = in[i] > highest ? in[i] : highest;
        }
        for (int i = 0; i < size; i++)
            out[i] = (in[i] - lowest) / (highest - lowest + CONTRAST_EPSILON);
    }
}

static void equalize_plane(float *out, const float *in, int size)
{
    int counts[HISTOGRAM_BINS] = {0};
    for (int i = 0; i < size; i++)
        counts[histogram_bin(in[i])]++;

    /* The levels are shared out among the pixels below the highest bin in use. */
    int highest = HISTOGRAM_TOP_LEVEL;
    while (highest > 0 && counts[highest] == 0)
        highest--;
    int step = (size - counts[highest]) / HISTOGRAM_TOP_LEVEL;
    if (step == 0) {
        memcpy(out, in, size * sizeof *in);
        return;
    }

    float table[HISTOGRAM_BINS];
    for (int bin = 0, below = 0; bin < HISTOGRAM_BINS; below += counts[bin++])
        table[bin] = equalized(below, step);
    for (int i = 0; i < size; i++)
        out[i] = table[histogram_level(in[i])];
}

void equalize_reference(const operation_call *call)
{
    for (int channel = 0; channel < call->in.channels; channel++)
        equalize_plane(tensor_plane(call->out, 0, channel), tensor_plane(call->in, 0, channel),
                       tensor_plane_size(call->in));
}

/* What is cut off is spread evenly, and what then remains goes to the lowest bins. */
static void clip_counts(int *counts, int ceiling)
{
    int excess = 0;
    for (int bin = 0; bin < HISTOGRAM_BINS; bin++) {
        excess += max_int(counts[bin] - ceiling, 0);
        counts[bin] = min_int(counts[bin], ceiling);
    }
    for (int bin = 0; bin < HISTOGRAM_BINS; bin++)
        counts[bin] += excess / HISTOGRAM_BINS + (bin < excess % HISTOGRAM_BINS);
}

static clahe_table tile_table(tensor in, int channel, int tile, clahe_parameters given)
{
    int height = clahe_tile_side(in.height);
    int width = clahe_tile_side(in.width);
    const float *plane = tensor_plane(in, 0, channel);
    int counts[HISTOGRAM_BINS] = {0};
    for (int y = 0; y < height; y++) {
        int row = clahe_reflect(tile / CLAHE_GRID * height + y, in.height);
        for (int x = 0; x < width; x++) {
            int column = clahe_reflect(tile % CLAHE_GRID * width + x, in.width);
            counts[histogram_bin(plane[row * in.width + column])]++;
        }
    }
    clip_counts(counts, clahe_ceiling(given, height * width));

    clahe_table table;
    for (int bin = 0, up_to = 0; bin < HISTOGRAM_BINS; bin++) {
        up_to += counts[bin];
        table.levels[bin] = (uint8_t)clahe_level(up_to, height * width);
    }
    return table;
}

static float blend_across(const clahe_table *tables, int tile_row, clahe_place across, int level)
{
    return clahe_blend(tables[clahe_nearest_tile(tile_row, across.cell - 1)].levels[level],
                       tables[clahe_nearest_tile(tile_row, across.cell)].levels[level],
                       across.weight);
}

void clahe_reference(const operation_call *call)
{
    const clahe_parameters *given = call->parameters;
    tensor in = call->in;
    for (int channel = 0; channel < in.channels; channel++) {
        clahe_table tables[CLAHE_TILES];
        for (int tile = 0; tile < CLAHE_TILES; tile++)
            tables[tile] = tile_table(in, channel, tile, *given);

        const float *pixel = tensor_plane(in, 0, channel);
        float *out = tensor_plane(call->out, 0, channel);
        for (int y = 0; y < in.height; y++) {
            clahe_place down = clahe_place_of(y, clahe_tile_side(in.height));
            for (int x = 0; x < in.width; x++) {
                clahe_place across = clahe_place_of(x, clahe_tile_side(in.width));
                int level = histogram_level(*pixel++);
                float above = blend_across(tables, down.cell - 1, across, level);
                float below = blend_across(tables, down.cell, across, level);
                *out++ = clahe_blend(above, below, down.weight) / HISTOGRAM_TOP_LEVEL;
            }
        }
    }
}
