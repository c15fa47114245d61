/* Lays out the taps of a batch as the tables that resize_gpu.h describes. */
#include "resampling/resize_gpu.h"

#include <stdlib.h>

enum { QUAD = 4 };

/* One axis of one image. */
typedef struct {
    const resize_taps *taps;
    int out_size;
    int in_size;
} axis;

typedef struct {
    resize_plan plan; /* Owns the taps of both axes. */
    axis columns;
    axis rows;
} planned_image;

static int widest_window_quads(axis along, pixel_type type)
{
    int quads = 1;
    for (const resize_taps *taps = along.taps; taps < along.taps + along.out_size; taps++) {
        int padding = type == PIXEL_U8 ? 0 : taps->first % QUAD;
        quads = max_int(quads, divide_up(padding + taps->count, QUAD));
    }
    return quads;
}

/* A window near the end is moved back to stay inside the image, where whole quads can be read. */
static int first_quad_of(axis along, int index, int read_quads)
{
    int last_start = max_int(divide_up(along.in_size, QUAD) - read_quads, 0);
    return min_int(along.taps[index].first / QUAD, last_start);
}

static int most_tile_quads(axis rows, const resize_layout *layout)
{
    int most = 0;
    for (int top = 0; top < rows.out_size; top += layout->tile_height) {
        int bottom = min_int(top + layout->tile_height, rows.out_size) - 1;
        most = max_int(most, first_quad_of(rows, bottom, layout->read_quads) -
                                 first_quad_of(rows, top, layout->read_quads));
    }
    return most + layout->read_quads;
}

static resize_layout choose_layout(const planned_image *images, int count, pixel_type type)
{
    resize_layout layout = {.window_quads = 1};
    int height = 1;
    for (int i = 0; i < count; i++) {
        layout.first_row_entry = max_int(layout.first_row_entry, images[i].columns.out_size);
        height = max_int(height, images[i].rows.out_size);
        int quads = max_int(widest_window_quads(images[i].columns, type),
                            widest_window_quads(images[i].rows, type));
        layout.window_quads = max_int(layout.window_quads, quads);
    }
    layout.read_quads = layout.window_quads + (type == PIXEL_U8);
    layout.entries = count * (layout.first_row_entry + height);
    layout.entries_per_image = count == 1 ? 0 : layout.first_row_entry + height;

    /* Neighbouring tiles repeat the rows that they share, so take the tallest tile that fits. */
    layout.tile_height = type == PIXEL_U8 ? RESIZE_MAX_U8_TILE_HEIGHT : RESIZE_MAX_F32_TILE_HEIGHT;
    for (;; layout.tile_height /= 2) {
        layout.tile_quads = 0;
        for (int i = 0; i < count; i++) {
            int quads = most_tile_quads(images[i].rows, &layout);
            layout.tile_quads = max_int(layout.tile_quads, quads);
        }
        if (layout.tile_quads <= RESIZE_MAX_TILE_QUADS)
            return layout;
    }
}

static void set_fixed_weight(resize_quad_weights *quad, int pixel, int32_t weight)
{
    for (int place = 0; place < 3; place++) {
        int32_t digit = ((weight + 128) & 0xff) - 128;
        quad->u8.digits[place][pixel] = (int8_t)digit;
        weight = (weight - digit) / 256;
    }
}

static void write_axis(resize_workspace *workspace, int first_entry, axis along, pixel_type type)
{
    const resize_layout *layout = &workspace->layout;
    resize_quad_weights *weights = workspace->tables;
    int *first_quads = (int *)(weights + (size_t)layout->window_quads * layout->entries);

    for (int index = 0; index < along.out_size; index++) {
        const resize_taps *taps = &along.taps[index];
        int entry = first_entry + index;
        first_quads[entry] = first_quad_of(along, index, layout->read_quads);
        int padding = taps->first - first_quads[entry] * QUAD;
        if (type == PIXEL_U8) {
            int shift = min_int(padding, QUAD);
            weights[entry].u8.shift_bits = 8 * shift;
            padding -= shift;
        }
        for (int tap = 0; tap < taps->count; tap++) {
            int pixel = padding + tap;
            resize_quad_weights *quad = &weights[pixel / QUAD * layout->entries + entry];
            if (type == PIXEL_U8)
                set_fixed_weight(quad, pixel % QUAD, taps->fixed_weights[tap]);
            else
                quad->f32[pixel % QUAD] = taps->weights[tap];
        }
    }
}

static bool write_tables(resize_workspace *workspace, const planned_image *images, int count,
                         pixel_type type)
{
    resize_layout layout = choose_layout(images, count, type);
    size_t entry_bytes = layout.window_quads * sizeof(resize_quad_weights) + sizeof(int);
    *workspace = (resize_workspace){.layout = layout,
                                    .tables = calloc(layout.entries, entry_bytes),
                                    .table_bytes = layout.entries * entry_bytes};
    if (!workspace->tables)
        return false;
    for (int i = 0; i < count; i++) {
        int entry = i * layout.entries_per_image;
        write_axis(workspace, entry, images[i].columns, type);
        write_axis(workspace, entry + layout.first_row_entry, images[i].rows, type);
    }
    return true;
}

static bool all_one_size(image_batch batch)
{
    image first = image_batch_at(batch, 0);
    for (int i = 1; i < batch.count; i++) {
        image other = image_batch_at(batch, i);
        if (other.height != first.height || other.width != first.width)
            return false;
    }
    return true;
}

static bool plan_image(planned_image *planned, image out, image in, resize_filter filter)
{
    if (!resize_plan_init(&planned->plan, out, in, filter))
        return false;
    planned->columns = (axis){planned->plan.columns, out.width, in.width};
    planned->rows = (axis){planned->plan.rows, out.height, in.height};
    return true;
}

bool resize_workspace_init(resize_workspace *workspace, image_batch out, image_batch in,
                           resize_filter filter)
{
    int count = all_one_size(out) && all_one_size(in) ? 1 : in.count;
    planned_image *images = calloc(count, sizeof *images);
    if (!images)
        return false;

    bool ok = true;
    for (int i = 0; ok && i < count; i++)
        ok = plan_image(&images[i], image_batch_at(out, i), image_batch_at(in, i), filter);
    ok = ok && write_tables(workspace, images, count, in.bounds.type);

    for (int i = 0; i < count; i++)
        resize_plan_free(&images[i].plan);
    free(images);
    return ok;
}
