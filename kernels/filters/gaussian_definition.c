/* What a Gaussian blur means: its weights, and the sum that every implementation must match. */
#include "filters/gaussian.h"

#include <math.h>
#include <stdlib.h>

bool gaussian_filter_init(gaussian_filter *filter, pixel_type type, double sigma,
                          border_mode border)
{
    /* Beyond three sigmas the weights hardly move a u8 pixel; a float is given four. */
    double taps = rint(sigma * (type == PIXEL_U8 ? 3 : 4) * 2 + 1);
    if (!(sigma > 0 && taps <= 2 * GAUSSIAN_MAX_RADIUS + 1))
        return false;
    *filter = (gaussian_filter){.border = border, .radius = (int)taps / 2};

    double bell[GAUSSIAN_MAX_RADIUS + 1] = {1};
    double area = 1;
    for (int distance = 1; distance <= filter->radius; distance++) {
        bell[distance] = exp(-distance * distance / (2 * sigma * sigma));
        area += 2 * bell[distance];
    }
    for (int distance = 0; distance <= filter->radius; distance++)
        filter->weights[distance] = (float)(bell[distance] / area);
    return true;
}

double gaussian_definition(image in, const gaussian_filter *filter, int y, int x)
{
    double sum = 0;
    for (int dy = -filter->radius; dy <= filter->radius; dy++) {
        int row = border_index(filter->border, y + dy, in.height);
        double row_sum = 0;
        for (int dx = -filter->radius; row >= 0 && dx <= filter->radius; dx++) {
            int column = border_index(filter->border, x + dx, in.width);
            if (column >= 0)
                row_sum += (double)filter->weights[abs(dx)] * image_pixel(in, row, column);
        }
        sum += filter->weights[abs(dy)] * row_sum;
    }
    return sum;
}
