#include "reductions/variance.h"

double variance_definition(const float *in, variance_shape shape, int output)
{
    const float *values = in + variance_first_input(shape, output);
    double sum = 0;
    for (int i = 0; i < shape.length; i++)
        sum += values[(size_t)i * shape.inner];

    double mean = sum / shape.length;
    double squares = 0;
    for (int i = 0; i < shape.length; i++) {
        double distance = values[(size_t)i * shape.inner] - mean;
        squares += distance * distance;
    }
    return squares / (shape.length - 1);
}
