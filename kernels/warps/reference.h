/* For each KIND of map, KIND_apply warps one image in plain C, and KIND_reads counts its reading.
 */
#ifndef KERNELS_WARPS_REFERENCE_H
#define KERNELS_WARPS_REFERENCE_H

#include "warps/maps.h"

void window_apply(tensor out, tensor in, const window_map *map);
size_t window_reads(tensor out, tensor in, const window_map *map);

/* The bytes that these read are estimated, from at most 256 x 256 of the output's pixels. */
#define DECLARE_KIND(kind)                                           \
    void kind##_apply(tensor out, tensor in, const kind##_map *map); \
    size_t kind##_reads(tensor out, tensor in, const kind##_map *map);
SAMPLED_KINDS(DECLARE_KIND)

/* Sets pixel (x, y) of every channel to the input at `source`, interpolated bilinearly. */
void sample_pixel(tensor out, int x, int y, tensor in, point source);

#endif
