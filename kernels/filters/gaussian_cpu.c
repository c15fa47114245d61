/* Gaussian blur in C, a row at a time: down the columns into a padded line, then along the line. */
#include "filters/gaussian.h"

#include <stdlib.h>
#include <string.h>

static void blur_down(float *restrict line, image in, const gaussian_filter *filter, int y)
{
    memset(line, 0, in.width * sizeof *line);
    for (int dy = -filter->radius; dy <= filter->radius; dy++) {
        int row = border_index(filter->border, y + dy, in.height);
        if (row < 0)
            continue;
        float weight = filter->weights[abs(dy)];
        for (int x = 0; x < in.width; x++)
            line[x] += weight * image_pixel(in, row, x);
    }
}

static void pad(float *line, int width, const gaussian_filter *filter)
{
    for (int distance = 1; distance <= filter->radius; distance++) {
        int left = border_index(filter->border, -distance, width);
        int right = border_index(filter->border, width - 1 + distance, width);
        line[-distance] = left < 0 ? 0 : line[left];
        line[width - 1 + distance] = right < 0 ? 0 : line[right];
    }
}

static void blur_along(float *restrict sums, const float *restrict line, int width,
                       const gaussian_filter *filter)
{
    for (int x = 0; x < width; x++)
        sums[x] = filter->weights[0] * line[x];
    for (int distance = 1; distance <= filter->radius; distance++)
        for (int x = 0; x < width; x++)
            sums[x] += filter->weights[distance] * (line[x - distance] + line[x + distance]);
}

void gaussian_cpu(image out, image in, const gaussian_filter *filter, float *scratch)
{
    float *sums = scratch;
    float *line = scratch + in.width + GAUSSIAN_MAX_RADIUS;
    for (int y = 0; y < in.height; y++) {
        blur_down(line, in, filter, y);
        pad(line, in.width, filter);
        blur_along(sums, line, in.width, filter);
        for (int x = 0; x < in.width; x++)
            image_set_pixel(out, y, x, sums[x]);
    }
}
