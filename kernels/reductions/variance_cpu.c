/*
 * Variance in C, in one pass. Each value is taken relative to the first of its column, which
 * removes a large mean before anything is squared.
 */
#include "reductions/variance.h"

enum { STRIP_COLUMNS = 128 };

static void reduce_strip(float *out, const float *in, variance_shape shape, int columns)
{
    double sums[STRIP_COLUMNS];
    double squares[STRIP_COLUMNS];
    for (int column = 0; column < columns; column++)
        sums[column] = squares[column] = 0;

    for (int i = 1; i < shape.length; i++) {
        const float *row = in + (size_t)i * shape.inner;
        for (int column = 0; column < columns; column++) {
            double shifted = (double)row[column] - in[column];
            sums[column] += shifted;
            squares[column] += shifted * shifted;
        }
    }
    for (int column = 0; column < columns; column++) {
        double about_mean = squares[column] - sums[column] * sums[column] / shape.length;
        out[column] = (float)(about_mean / (shape.length - 1));
    }
}

void variance_cpu(float *out, const float *in, variance_shape shape)
{
    for (int slab = 0; slab < shape.outer; slab++) {
        for (int column = 0; column < shape.inner; column += STRIP_COLUMNS) {
            int output = slab * shape.inner + column;
            reduce_strip(out + output, in + variance_first_input(shape, output), shape,
                         min_int(STRIP_COLUMNS, shape.inner - column));
        }
    }
}
