/* The variance of one column, in C and in CUDA. */
#ifndef DEMO_COLUMN_H
#define DEMO_COLUMN_H

#include "reductions/variance.h"

/* One pass: the sum of squares, less what the mean contributes to it. */
HOST_AND_DEVICE float column_variance(const float *column, size_t stride, int length)
{
    float sum = 0;
    float squares = 0;
    for (int i = 0; i < length; i++) {
        float value = column[i * stride];
        sum += value;
        squares += value * value;
    }
    return (squares - sum * sum / length) / (length - 1);
}

#endif
