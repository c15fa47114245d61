/* What a filter reads beyond the edge of an image. The modes are OpenCV's. */
#ifndef KERNELS_BORDER_H
#define KERNELS_BORDER_H

#include "common/portable.h"

typedef enum {
    BORDER_CONSTANT,  /* 0 0 | 1 2 3 4 | 0 0 */
    BORDER_REPLICATE, /* 1 1 | 1 2 3 4 | 4 4 */
    BORDER_REFLECT,   /* 2 1 | 1 2 3 4 | 4 3 */
    BORDER_WRAP,      /* 3 4 | 1 2 3 4 | 1 2 */
    BORDER_REFLECT101 /* 3 2 | 1 2 3 4 | 3 2 */
} border_mode;

/* The row or column that stands in for `index`, however far outside; -1 means a zero pixel. */
HOST_AND_DEVICE int border_index(border_mode border, int index, int size)
{
    if (index >= 0 && index < size)
        return index;
    if (border == BORDER_CONSTANT)
        return -1;
    if (border == BORDER_REPLICATE || size == 1)
        return index < 0 ? 0 : size - 1;

    int mirror = border == BORDER_REFLECT ? 2 * size - 1 : 2 * size - 2;
    int period = border == BORDER_WRAP ? size : border == BORDER_REFLECT ? 2 * size : mirror;
    int phase = index % period;
    if (phase < 0)
        phase += period;
    return phase < size ? phase : mirror - phase;
}

#endif
