/* Variance in C, a column at a time. */
#include "reductions/column.h"

void variance_cpu(float *out, const float *in, variance_shape shape)
{
    for (int output = 0; output < variance_outputs(shape); output++)
        out[output] =
            column_variance(in + variance_first_input(shape, output), shape.inner, shape.length);
}
