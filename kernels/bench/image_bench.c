#include "bench/image_bench.h"

#include <math.h>
#include <string.h>

/* Rows of separate images start on a cache line, as they would from a pitched allocation. */
enum { ROW_ALIGNMENT_BYTES = 128 };

static size_t allocated_bytes(image_batch batch)
{
    image last = image_batch_at(batch, batch.count - 1);
    return (size_t)((char *)last.pixels - (char *)batch.bounds.pixels) + image_bytes(last);
}

static size_t bytes_without_padding(image view)
{
    return (size_t)view.height * view.width * pixel_bytes(view.type);
}

/* `places`, if there are any, hold the images' sizes and are given their positions. */
static bench_batch allocate(kp_state *state, int count, image bounds, image_place *places)
{
    bench_batch batch = {.host = {count, bounds, places}};
    size_t bytes = places ? image_places_arrange(places, count, bounds.type, ROW_ALIGNMENT_BYTES)
                          : count * image_bytes(bounds);
    batch.host.bounds.pixels = kp_alloc(state, bytes);
    batch.device = batch.host;
    if (places) {
        image_place *copy = kp_alloc(state, count * sizeof *places);
        kp_upload(state, copy, places, count * sizeof *places);
        batch.device.places = copy;
    }
    return batch;
}

static int shrink(kp_state *state, int side, int64_t most)
{
    return max_int(side - (int)(kp_random(state) % (uint64_t)(most + 1)), 1);
}

bench_batch image_bench_input(kp_state *state)
{
    pixel_type type = (pixel_type)kp_choice(state, "type", ALL_TYPES);
    int64_t var_shape = kp_int(state, "var_shape");
    int sizes[3];
    if (kp_shape(state, "shape", sizes, 3) != 3)
        kp_fail(state, "the shape of a batch is NxHxW");
    int count = sizes[0];
    image bounds = image_packed(NULL, type, sizes[1], sizes[2]);

    image_place *places = var_shape < 0 ? NULL : kp_alloc_host(state, count * sizeof *places);
    for (int i = 0; places && i < count; i++) {
        places[i].height = shrink(state, bounds.height, var_shape);
        places[i].width = shrink(state, bounds.width, var_shape);
    }
    bench_batch in = allocate(state, count, bounds, places);
    if (!kp_ok(state))
        return in;

    size_t bytes = allocated_bytes(in.host);
    if (type == PIXEL_U8)
        kp_fill_u8(state, in.host.bounds.pixels, bytes);
    else
        kp_fill_f32(state, in.host.bounds.pixels, bytes / sizeof(float), 0, 1);
    return in;
}

bench_batch image_bench_output(kp_state *state, bench_batch in, int numerator, int denominator)
{
    int count = in.host.count;
    image_place *places = in.host.places ? kp_alloc_host(state, count * sizeof *places) : NULL;
    for (int i = 0; places && i < count; i++) {
        places[i].height = divide_up(in.host.places[i].height * numerator, denominator);
        places[i].width = divide_up(in.host.places[i].width * numerator, denominator);
    }
    image bounds = in.host.bounds;
    bounds = image_packed(NULL, bounds.type, divide_up(bounds.height * numerator, denominator),
                          divide_up(bounds.width * numerator, denominator));
    return allocate(state, count, bounds, places);
}

/* Room on the host for any image of the batch. */
static void *allocate_staging(kp_state *state, image_batch batch)
{
    size_t pitch_bytes = (size_t)batch.bounds.pitch_bytes + ROW_ALIGNMENT_BYTES;
    return kp_alloc_host(state, pitch_bytes * batch.bounds.height);
}

/* A copy in `staging`, without the padding, which no operation writes. */
static image download(kp_state *state, void *staging, image view)
{
    kp_download(state, staging, view.pixels, image_bytes(view));
    view.pixels = staging;
    image packed = image_packed(staging, view.type, view.height, view.width);
    for (int y = 1; packed.pitch_bytes != view.pitch_bytes && y < view.height; y++)
        memmove(image_row(packed, y), image_row(view, y), packed.pitch_bytes);
    return packed;
}

static bool agree(image out, image expected, float tolerance)
{
    int wrong = 0;
    for (int y = 0; y < out.height; y++)
        for (int x = 0; x < out.width; x++)
            wrong += !(fabsf(image_pixel(out, y, x) - image_pixel(expected, y, x)) <= tolerance);
    return wrong == 0;
}

/* One image at a time, so that the host never holds a whole batch. */
static void verify(kp_state *state, const image_operation *operation, void *context,
                   image_batch outs, image_batch ins)
{
    void *in_staging = allocate_staging(state, ins);
    void *out_staging = allocate_staging(state, outs);
    void *expected_pixels = allocate_staging(state, outs);

    for (int i = 0; kp_ok(state) && i < ins.count; i++) {
        image in = download(state, in_staging, image_batch_at(ins, i));
        image out = download(state, out_staging, image_batch_at(outs, i));
        image expected = image_packed(expected_pixels, out.type, out.height, out.width);
        if (USE_KERNELS(state)) {
            operation->on_cpu(context, expected, in, i);
        } else {
            for (int y = 0; y < out.height; y++)
                for (int x = 0; x < out.width; x++)
                    image_set_pixel(expected, y, x, operation->definition(context, in, i, y, x));
        }

        /* Hashing whole batches would take longer than all the rest of the check. */
        double tolerance =
            out.type == PIXEL_U8 ? operation->u8_tolerance : operation->f32_tolerance;
        if (i > 0 && agree(out, expected, tolerance))
            continue;
        size_t count = (size_t)out.height * out.width;
        if (out.type == PIXEL_U8)
            kp_check_u8(state, out.pixels, expected.pixels, count, operation->u8_tolerance);
        else
            kp_check_f32(state, out.pixels, expected.pixels, count, tolerance, 0);
    }
}

static image_batch rotate(kp_state *state, image_batch batch)
{
    batch.bounds.pixels = kp_rotate(state, batch.bounds.pixels);
    if (batch.places)
        batch.places = kp_rotate(state, batch.places);
    return batch;
}

void image_bench_run(kp_state *state, const image_operation *operation, void *context,
                     bench_batch out, bench_batch in)
{
    if (!kp_ok(state))
        return;
    size_t bytes = 0;
    for (int i = 0; i < in.host.count; i++)
        bytes += bytes_without_padding(image_batch_at(in.host, i)) +
                 bytes_without_padding(image_batch_at(out.host, i));
    kp_set_bytes(state, bytes);

    while (kp_next(state)) {
        if (USE_KERNELS(state)) {
            operation->on_gpu(context, rotate(state, out.device), rotate(state, in.device), state);
            continue;
        }
        for (int i = 0; i < in.host.count; i++)
            operation->on_cpu(context, image_batch_at(out.host, i), image_batch_at(in.host, i), i);
    }
    if (kp_verifying(state))
        verify(state, operation, context, out.host, in.host);
}
