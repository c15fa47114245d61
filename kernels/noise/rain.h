/* Rain: short straight lines of one gray, all of the same slant, at random places. */
#ifndef KERNELS_NOISE_RAIN_H
#define KERNELS_NOISE_RAIN_H

#include "common/operation.h"
#include "noise/random.h"

#define RAIN_GRAY (200.0F / 255)

typedef struct {
    uint32_t seed;
    int number_of_drops;
    int drop_height; /* Less than the image's; both are below 2^15. */
    int drop_width;  /* Negative to fall leftwards; in size, less than the image's. */
} rain_parameters;

HOST_AND_DEVICE int rain_drop_length(rain_parameters given)
{
    return max_int(given.drop_height, max_int(given.drop_width, -given.drop_width));
}

/* Where in a plane a drop starts. */
HOST_AND_DEVICE int rain_drop_start(rain_parameters given, tensor in, int drop)
{
    int left = max_int(-given.drop_width, 0);
    int right = max_int(given.drop_width, 0);
    int y = random_below(given.seed, 2U * drop, in.height - given.drop_height - 1);
    int x = random_below(given.seed, 2U * drop + 1, in.width - left - right - 1) + left;
    return y * in.width + x;
}

/* How far on in the plane one of its pixels lies. The last is a whole height and width away. */
HOST_AND_DEVICE int rain_drop_offset(rain_parameters given, tensor in, int step)
{
    int last = max_int(rain_drop_length(given) - 1, 1);
    return step * given.drop_height / last * in.width + step * given.drop_width / last;
}

void rain_draw(void *parameters, draw_stream *stream, tensor in);
void rain_reference(const operation_call *call);
C_LINKAGE operation_launch rain_gpu;

#endif
