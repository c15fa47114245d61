/* Gaussian blur in C, directly: every pixel of the square times its own weight. */
#include "filters/lines.h"

void gaussian_cpu(image out, image in, const gaussian_filter *filter, float *scratch)
{
    const int radius = filter->radius;
    float *sums = scratch;
    float *row = scratch + in.width;
    for (int y = 0; y < in.height; y++) {
        line_clear(sums, in.width);
        for (int dy = -radius; dy <= radius; dy++) {
            line_clear(row, in.width + 2 * radius);
            line_add_row(row, in, y + dy, 1, filter);
            for (int dx = -radius; dx <= radius; dx++) {
                float weight = filter->weights[abs(dy)] * filter->weights[abs(dx)];
                line_add(sums, row + radius + dx, weight, in.width);
            }
        }
        line_store(out, y, sums);
    }
}
