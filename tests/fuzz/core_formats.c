/* The reader that the variant names, or detection, or for "table" a mapping of columns. Whatever
 * they accept must be sound. */
#include "core/formats/native.h"
#include "tests/fuzz/fuzz.h"

#include <math.h>

static bool load_samples(kp_str *out, kp_arena *arena, const void *context, const char *path)
{
    (void)arena, (void)context;
    static const float seconds[] = {1e-6F, 2e-6F, 3e-6F};
    *out = (kp_str){(const char *)seconds, sizeof seconds};
    return kp_ends_with(path, ".bin");
}

static void check_row(const kp_result *row)
{
    FUZZ_CHECK(*row->id.name && row->figures.unit && row->figures.statistic);
    if (row->status != KP_RESULT_OK) {
        FUZZ_CHECK(*row->reason && isnan(row->figures.value) && row->figures.samples.count == 0);
        return;
    }
    FUZZ_CHECK(isfinite(row->figures.value) && (row->figures.value + row->figures.resolution > 0 ||
                                                !kp_equal(row->figures.unit, "ns")));
    for (size_t i = 0; i < row->figures.samples.count; i++)
        FUZZ_CHECK(isfinite(row->figures.samples.items[i]));
}

/* `upload` sends what it has read in our own format, which the server must read the same. */
static void check_round_trip(kp_arena *arena, const kp_results *results)
{
    kp_writer writer = kp_writer_new(arena);
    kp_native_write(&writer, NULL, results);
    kp_results again;
    kp_error err;
    if (kp_results_parse(&again, arena, kp_buf_str(&writer.text), (kp_read_options){0}, &err)) {
        fprintf(stderr, "%s\n", err.message);
        abort();
    }
    FUZZ_CHECK(again.benchmarks.count == results->benchmarks.count);
    for (size_t i = 0; i < again.benchmarks.count; i++) {
        const kp_result *a = &results->benchmarks.items[i], *b = &again.benchmarks.items[i];
        FUZZ_CHECK(a->status == b->status &&
                   (a->status != KP_RESULT_OK || a->figures.value == b->figures.value));
    }
}

static void read_as(kp_read_options options, kp_str bytes)
{
    kp_arena arena = {0};
    kp_results results;
    kp_error err = {0};
    kp_status status = kp_results_parse(&results, &arena, bytes, options, &err);
    if (status == KP_OK) {
        for (size_t i = 0; i < results.benchmarks.count; i++)
            check_row(&results.benchmarks.items[i]);
        check_round_trip(&arena, &results);
    } else {
        FUZZ_CHECK((status == KP_INVALID || status == KP_TOO_LARGE) && *err.message);
    }
    kp_arena_free(&arena);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    /* An input's size picks one way, so that a finding can be repeated. */
    const char *names[] = {"kernel", "size"}, *values[] = {"time", "stats.rate"};
    kp_property where = {"ok", "1"};
    const kp_columns mappings[] = {
        {{names, 1, 1}, .unit = "ms"},
        {{names, 2, 2}, {values, 1, 1}, .unit_column = "unit"},
        {{names, 2, 2}, {values, 2, 2}, "GB/s", .where = {&where, 1, 1}},
        {.names = {names, 1, 1}},
    };
    kp_read_options options = {.side_files = &(kp_side_files){load_samples, NULL}};
    if (kp_equal(fuzz_variant(), "table"))
        options.columns = &mappings[size % KP_COUNT(mappings)];
    else if (size % 4)
        options.format = fuzz_variant();
    read_as(options, (kp_str){(const char *)data, size});
    return 0;
}
