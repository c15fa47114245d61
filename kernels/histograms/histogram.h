/*
 * kornia's operations that first summarise each channel of each image, then map its pixels through
 * what they found. Whatever decides a bin or a level here is an integer or a lone product, which no
 * compiler can fuse, so the kernels and the references decide alike.
 */
#ifndef KERNELS_HISTOGRAM_H
#define KERNELS_HISTOGRAM_H

#include <math.h>

#include "common/operation.h"

enum {
    HISTOGRAM_BINS = 256,
    HISTOGRAM_TOP_LEVEL = HISTOGRAM_BINS - 1,
    HISTOGRAM_THREADS = HISTOGRAM_BINS,
    CLAHE_GRID = 8, /* Tiles along each side. */
    CLAHE_TILES = CLAHE_GRID * CLAHE_GRID,
};

/* Keeps auto_contrast from dividing by zero. */
#define CONTRAST_EPSILON 1e-6F

typedef struct {
    float clip_limit; /* As a multiple of a bin's mean count; 0 means none. */
} clahe_parameters;

/* kornia counts a pixel in 256ths, but looks it up in 255ths. */
HOST_AND_DEVICE int histogram_bin(float value)
{
    return min_int(max_int((int)(value * HISTOGRAM_BINS), 0), HISTOGRAM_TOP_LEVEL);
}

HOST_AND_DEVICE int histogram_level(float value)
{
    return min_int(max_int((int)(value * HISTOGRAM_TOP_LEVEL), 0), HISTOGRAM_TOP_LEVEL);
}

/* The output for a level with `below` pixels in lower bins, if `step` pixels make one level. */
HOST_AND_DEVICE float equalized(int below, int step)
{
    return (float)min_int((below + step / 2) / step, HISTOGRAM_TOP_LEVEL) / HISTOGRAM_TOP_LEVEL;
}

/* Even, and large enough for the grid to cover `size`. What it covers beyond is a reflection. */
HOST_AND_DEVICE int clahe_tile_side(int size)
{
    return 2 * divide_up(size, 2 * CLAHE_GRID);
}

/* kornia refuses a side below 9, where one reflection falls short. Here its first pixel goes on. */
HOST_AND_DEVICE int clahe_reflect(int index, int size)
{
    return max_int(min_int(index, 2 * (size - 1) - index), 0);
}

/* The most that a bin may count, in a tile of `pixels`. */
HOST_AND_DEVICE int clahe_ceiling(clahe_parameters given, int pixels)
{
    double ceiling = (double)given.clip_limit * pixels / HISTOGRAM_BINS;
    return given.clip_limit > 0 && ceiling < pixels ? max_int((int)ceiling, 1) : pixels;
}

/* The output level for a level with `up_to` of a tile's `pixels` in its bin or a lower one. */
HOST_AND_DEVICE int clahe_level(int up_to, int pixels)
{
    float scale = (float)((double)HISTOGRAM_TOP_LEVEL / pixels);
    return min_int((int)((float)up_to * scale), HISTOGRAM_TOP_LEVEL);
}

/*
 * Where a row or a column lies among the tiles' centres, which cut a side into CLAHE_GRID + 1
 * cells. Cell n blends tile n - 1 into tile n; in the outer cells, both are the nearest tile.
 */
typedef struct {
    int cell;
    float weight; /* Of the second tile. */
} clahe_place;

HOST_AND_DEVICE clahe_place clahe_place_of(int position, int tile_side)
{
    unsigned shifted = position + tile_side / 2;
    clahe_place place = {(int)(shifted / tile_side),
                         (float)(shifted % tile_side) * (1 / (float)(tile_side - 1))};
    return place;
}

/* The number of a tile, given a row and a column that may lie one outside the grid. */
HOST_AND_DEVICE int clahe_nearest_tile(int row, int column)
{
    return min_int(max_int(row, 0), CLAHE_GRID - 1) * CLAHE_GRID +
           min_int(max_int(column, 0), CLAHE_GRID - 1);
}

HOST_AND_DEVICE float clahe_blend(float first, float second, float weight)
{
    return first + weight * (second - first);
}

/* The workspaces of the launches: one of these for each plane. */
typedef struct {
    unsigned highest, negated_lowest; /* As keys that atomicMax can merge, all above zero. */
} contrast_workspace;

typedef struct {
    unsigned counts[HISTOGRAM_BINS];
} bin_counts;

/* CLAHE has the counts of all planes' tiles, and after those their tables. */
typedef struct {
    uint8_t levels[HISTOGRAM_BINS];
} clahe_table;

C_LINKAGE void auto_contrast_reference(const operation_call *call);
C_LINKAGE void equalize_reference(const operation_call *call);
C_LINKAGE void clahe_reference(const operation_call *call);

C_LINKAGE operation_launch auto_contrast_gpu;
C_LINKAGE operation_launch equalize_gpu;
C_LINKAGE operation_launch clahe_gpu;

#endif
