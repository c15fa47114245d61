#include "warps/reference.h"

#include <stdbool.h>

static float pixel_or_zero(tensor in, int channel, int x, int y)
{
    if (x < 0 || x >= in.width || y < 0 || y >= in.height)
        return 0;
    return tensor_plane(in, 0, channel)[y * in.width + x];
}

void window_apply(tensor out, tensor in, const window_map *map)
{
    for (int channel = 0; channel < out.channels; channel++)
        for (int y = 0; y < out.height; y++)
            for (int x = 0; x < out.width; x++)
                tensor_plane(out, 0, channel)[y * out.width + x] = pixel_or_zero(
                    in, channel, map->left + x * map->step_x, map->top + y * map->step_y);
}

/* How many of `count` steps from `first` land in [0, size). */
static int steps_inside(int first, int step, int count, int size)
{
    int lowest = step < 0 ? first - count + 1 : first;
    return max_int(min_int(lowest + count, size) - max_int(lowest, 0), 0);
}

size_t window_reads(tensor out, tensor in, const window_map *map)
{
    in.width = steps_inside(map->left, map->step_x, out.width, in.width);
    in.height = steps_inside(map->top, map->step_y, out.height, in.height);
    return tensor_bytes(in);
}

/* False for a NaN. */
static bool touches(tensor in, point at)
{
    return at.x > -1 && at.x < (float)in.width && at.y > -1 && at.y < (float)in.height;
}

void sample_pixel(tensor out, int x, int y, tensor in, point source)
{
    if (!touches(in, source))
        source = point_at(-1, -1);
    int left = source.x < 0 ? -1 : (int)source.x;
    int top = source.y < 0 ? -1 : (int)source.y;
    float across = source.x - (float)left, down = source.y - (float)top;
    for (int channel = 0; channel < out.channels; channel++) {
        float upper = (1 - across) * pixel_or_zero(in, channel, left, top) +
                      across * pixel_or_zero(in, channel, left + 1, top);
        float lower = (1 - across) * pixel_or_zero(in, channel, left, top + 1) +
                      across * pixel_or_zero(in, channel, left + 1, top + 1);
        tensor_plane(out, 0, channel)[y * out.width + x] = (1 - down) * upper + down * lower;
    }
}

typedef point source_function(const void *map, point at);

static inline void apply(tensor out, tensor in, source_function *source, const void *map)
{
    for (int y = 0; y < out.height; y++)
        for (int x = 0; x < out.width; x++)
            sample_pixel(out, x, y, in, source(map, point_at((float)x, (float)y)));
}

/* The input pixels that one output pixel has to itself: the area under it, up to its four taps. */
static double footprint(tensor in, source_function *source, const void *map, point at)
{
    point here = source(map, at);
    point right = source(map, point_at(at.x + 1, at.y));
    point below = source(map, point_at(at.x, at.y + 1));
    float area = (right.x - here.x) * (below.y - here.y) - (right.y - here.y) * (below.x - here.x);
    return touches(in, here) ? fminf(fabsf(area), 4) : 0;
}

static size_t reads(tensor out, tensor in, source_function *source, const void *map)
{
    int columns = min_int(out.width, 256), rows = min_int(out.height, 256);
    point cell = {(float)out.width / (float)columns, (float)out.height / (float)rows};
    double pixels = 0;
    for (int row = 0; row < rows; row++)
        for (int column = 0; column < columns; column++) {
            point at = {((float)column + 0.5F) * cell.x - 0.5F,
                        ((float)row + 0.5F) * cell.y - 0.5F};
            pixels += footprint(in, source, map, at) * cell.x * cell.y;
        }
    return (size_t)llround(fmin(pixels, tensor_plane_size(in))) * in.channels * sizeof(float);
}

#define DEFINE_KIND(kind)                                             \
    static point kind##_erased(const void *map, point at)             \
    {                                                                 \
        return kind##_source(map, at);                                \
    }                                                                 \
    void kind##_apply(tensor out, tensor in, const kind##_map *map)   \
    {                                                                 \
        apply(out, in, kind##_erased, map);                           \
    }                                                                 \
    size_t kind##_reads(tensor out, tensor in, const kind##_map *map) \
    {                                                                 \
        return reads(out, in, kind##_erased, map);                    \
    }
SAMPLED_KINDS(DEFINE_KIND)
