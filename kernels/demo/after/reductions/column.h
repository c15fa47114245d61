/* The variance of one column, in C and in CUDA. */
#ifndef DEMO_COLUMN_H
#define DEMO_COLUMN_H

#include "reductions/variance.h"

/* Two passes: with the mean known first, no two large sums cancel. The column is read twice. */
HOST_AND_DEVICE float column_variance(const float *column, size_t stride, int length)
{
    float mean = 0;
    for (int i = 0; i < length; i++)
        mean += column[i * stride];
    mean /= length;

    float squares = 0;
    for (int i = 0; i < length; i++) {
        float distance = column[i * stride] - mean;
        squares += distance * distance;
    }
    return squares / (length - 1);
}

#endif
