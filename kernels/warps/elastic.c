#include "warps/elastic.h"

#include "warps/reference.h"

void elastic_weights(float weights[ELASTIC_TAPS])
{
    float sum = 0;
    for (int i = 0; i < ELASTIC_TAPS; i++) {
        float sigmas = (float)(i - ELASTIC_RADIUS) / ELASTIC_SIGMA;
        weights[i] = expf(-0.5F * sigmas * sigmas);
        sum += weights[i];
    }
    for (int i = 0; i < ELASTIC_TAPS; i++)
        weights[i] /= sum;
}

void elastic_transform_draw(void *parameters, draw_stream *stream, tensor in)
{
    (void)in;
    *(elastic_transform_parameters *)parameters =
        (elastic_transform_parameters){draw_bits(stream), {1, 1}};
}

/* The noise, and one row of it smoothed down the columns. */
size_t elastic_transform_scratch_bytes(tensor in)
{
    return ((size_t)tensor_plane_size(in) + in.width) * sizeof(point);
}

/* Smooths element `at` of a line of `count` points, `stride` apart, that is zero beyond its ends.
 */
static point smooth_at(const float *weights, const point *line, int stride, int count, int at)
{
    point sum = {0, 0};
    int last = min_int(at + ELASTIC_RADIUS, count - 1);
    for (int i = max_int(at - ELASTIC_RADIUS, 0); i <= last; i++) {
        sum.x += weights[i - at + ELASTIC_RADIUS] * line[i * stride].x;
        sum.y += weights[i - at + ELASTIC_RADIUS] * line[i * stride].y;
    }
    return sum;
}

void elastic_transform_reference(const operation_call *call)
{
    const elastic_transform_parameters *given = call->parameters;
    tensor in = call->in;
    float weights[ELASTIC_TAPS];
    elastic_weights(weights);
    point *noise = call->workspace, *row = noise + tensor_plane_size(in);
    for (int i = 0; i < tensor_plane_size(in); i++)
        noise[i] = elastic_noise(given->seed, i);

    for (int y = 0; y < in.height; y++) {
        for (int x = 0; x < in.width; x++)
            row[x] = smooth_at(weights, noise + x, in.width, in.height, y);
        for (int x = 0; x < in.width; x++) {
            point smooth = smooth_at(weights, row, 1, in.width, x);
            sample_pixel(call->out, x, y, in,
                         elastic_source(in, given->alpha, point_at((float)x, (float)y), smooth));
        }
    }
}
