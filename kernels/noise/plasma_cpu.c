/* Diamond-square on the whole map, in place: a level's points lie `step` apart. */
#include "noise/plasma.h"

typedef struct {
    float *points;
    size_t pitch;
    int step;
} plasma_grid;

static float *point_at(plasma_grid grid, int y, int x)
{
    return grid.points + (y * grid.pitch + x) * grid.step;
}

static int mirror(int index, int last)
{
    return index < 0 ? 1 : index > last ? last - 1 : index;
}

static void add_centres(plasma_grid grid, plasma_level level)
{
    for (int y = 1; y < level.bottom; y += 2) {
        for (int x = 1; x < level.right; x += 2) {
            float above = *point_at(grid, y - 1, x - 1) + *point_at(grid, y - 1, x + 1);
            float below = *point_at(grid, y + 1, x - 1) + *point_at(grid, y + 1, x + 1);
            *point_at(grid, y, x) = plasma_point(level, y, x, above + below, false);
        }
    }
}

static void add_sides(plasma_grid grid, plasma_level level)
{
    for (int y = 0; y <= level.bottom; y++) {
        for (int x = 1 - y % 2; x <= level.right; x += 2) {
            float across = *point_at(grid, y, mirror(x - 1, level.right)) +
                           *point_at(grid, y, mirror(x + 1, level.right));
            float down = *point_at(grid, mirror(y - 1, level.bottom), x) +
                         *point_at(grid, mirror(y + 1, level.bottom), x);
            bool on_edge = y == 0 || x == 0 || y == level.bottom || x == level.right;
            *point_at(grid, y, x) = plasma_point(level, y, x, across + down, on_edge);
        }
    }
}

static plasma_grid make_map(const operation_call *call, plasma_parameters given, int map)
{
    plasma_layout layout = plasma_layout_of(call->in);
    plasma_grid grid = {call->workspace, ((size_t)layout.right << layout.depth) + 1,
                        1 << layout.depth};
    plasma_level level = plasma_strip(layout, given.seed, map);
    for (int y = 0; y <= level.bottom; y++)
        for (int x = 0; x <= level.right; x++)
            *point_at(grid, y, x) = plasma_strip_point(level, y, x);
    while (grid.step > 1) {
        grid.step /= 2;
        level = plasma_next(level, given.roughness);
        add_centres(grid, level);
        add_sides(grid, level);
    }
    return grid;
}

size_t plasma_scratch_bytes(tensor in)
{
    plasma_layout layout = plasma_layout_of(in);
    size_t rows = ((size_t)layout.bottom << layout.depth) + 1;
    return rows * (((size_t)layout.right << layout.depth) + 1) * sizeof(float);
}

static void apply_maps(plasma_effect effect, const operation_call *call)
{
    const plasma_parameters given = *(const plasma_parameters *)call->parameters;
    int sharing = plasma_channels_per_map(effect, call->in);
    for (int map = 0; map < call->in.channels / sharing; map++) {
        plasma_grid grid = make_map(call, given, map);
        const float *in = tensor_plane(call->in, 0, map);
        float *out = tensor_plane(call->out, 0, map);
        for (int channel = 0; channel < sharing; channel++)
            for (int y = 0; y < call->in.height; y++)
                for (int x = 0; x < call->in.width; x++)
                    *out++ = plasma_apply(effect, given, *in++, *point_at(grid, y, x));
    }
}

void plasma_brightness_reference(const operation_call *call)
{
    apply_maps(PLASMA_BRIGHTNESS, call);
}

void plasma_contrast_reference(const operation_call *call)
{
    apply_maps(PLASMA_CONTRAST, call);
}

void plasma_shadow_reference(const operation_call *call)
{
    apply_maps(PLASMA_SHADOW, call);
}

void plasma_contrast_draw(void *parameters, draw_stream *stream, tensor in)
{
    (void)in;
    plasma_parameters *drawn = parameters;
    *drawn = (plasma_parameters){.seed = draw_bits(stream)};
    drawn->roughness = draw_uniform(stream, 0.1F, 0.7F);
}

void plasma_brightness_draw(void *parameters, draw_stream *stream, tensor in)
{
    plasma_parameters *drawn = parameters;
    plasma_contrast_draw(drawn, stream, in);
    drawn->intensity = draw_uniform(stream, 0, 1);
}

void plasma_shadow_draw(void *parameters, draw_stream *stream, tensor in)
{
    plasma_parameters *drawn = parameters;
    plasma_contrast_draw(drawn, stream, in);
    drawn->intensity = draw_uniform(stream, -1, 0);
    drawn->shade_quantity = draw_uniform(stream, 0, 1);
}
