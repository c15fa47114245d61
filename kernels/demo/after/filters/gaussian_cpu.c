/* Gaussian blur in C, separably: down the columns, then along the row that this gives. */
#include "filters/lines.h"

void gaussian_cpu(image out, image in, const gaussian_filter *filter, float *scratch)
{
    const int radius = filter->radius;
    float *sums = scratch;
    float *blurred_down = scratch + in.width;
    for (int y = 0; y < in.height; y++) {
        line_clear(blurred_down, in.width + 2 * radius);
        for (int dy = -radius; dy <= radius; dy++)
            line_add_row(blurred_down, in, y + dy, filter->weights[abs(dy)], filter);

        line_clear(sums, in.width);
        for (int dx = -radius; dx <= radius; dx++)
            line_add(sums, blurred_down + radius + dx, filter->weights[abs(dx)], in.width);
        line_store(out, y, sums);
    }
}
