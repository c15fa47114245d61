/* Lines of floats, from which the blur is put together. Each loop is one the compiler vectorises.
 */
#ifndef DEMO_LINES_H
#define DEMO_LINES_H

#include <stdlib.h>
#include <string.h>

#include "filters/gaussian.h"

static inline void line_clear(float *line, int count)
{
    memset(line, 0, count * sizeof *line);
}

static inline void line_add(float *restrict line, const float *restrict other, float weight,
                            int count)
{
    for (int x = 0; x < count; x++)
        line[x] += weight * other[x];
}

/* Adds a row, and the filter's radius of border on both sides: line[radius] is over column 0. */
static inline void line_add_row(float *restrict line, image in, int y, float weight,
                                const gaussian_filter *filter)
{
    y = border_index(filter->border, y, in.height);
    if (y < 0)
        return;
    for (int x = 0; x < in.width; x++)
        line[filter->radius + x] += weight * image_pixel(in, y, x);
    for (int i = 0; i < 2 * filter->radius; i++) {
        int place = i < filter->radius ? i : in.width + i;
        int x = border_index(filter->border, place - filter->radius, in.width);
        if (x >= 0)
            line[place] += weight * image_pixel(in, y, x);
    }
}

static inline void line_store(image out, int y, const float *line)
{
    for (int x = 0; x < out.width; x++)
        image_set_pixel(out, y, x, line[x]);
}

#endif
