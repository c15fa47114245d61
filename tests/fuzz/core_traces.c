/* nvdisasm's listings and the GPU's traces, which a build or a benchmark can write itself. The
 * server must take what they come to. */
#include "core/binaries/sass.h"
#include "core/formats/gpu_trace.h"
#include "tests/fuzz/fuzz.h"

static const kp_json *parse_back(const kp_writer *writer)
{
    const kp_json *value = NULL;
    kp_error err;
    FUZZ_CHECK(kp_json_parse(&value, writer->text.arena, kp_buf_str(&writer->text), &err) == KP_OK);
    return value;
}

static void check_listing(kp_arena *arena, kp_str text)
{
    kp_map sections = kp_sass_read(arena, text);
    const kp_sass none = {0}, *base = kp_map_get(&sections, "a"),
                  *head = kp_map_get(&sections, "b");
    kp_instructions counts[2];
    kp_error err;
    base = base ? base : &none;
    FUZZ_CHECK(kp_sass_compare(&counts[0], &counts[1], arena, base, base).lines.count == 0);
    kp_code_diff diff = kp_sass_compare(&counts[0], &counts[1], arena, base, head ? head : &none);
    kp_writer writer = kp_writer_new(arena);
    kp_code_diff_write(&writer, NULL, &diff);
    FUZZ_CHECK(kp_code_diff_read(&diff, arena, parse_back(&writer), &err) == KP_OK);
}

static void check_trace(kp_arena *arena, kp_str text)
{
    kp_gpu_trace trace = {0};
    kp_trace_window all = {0, INT64_MAX, 3};
    kp_error err;
    if (kp_gpu_trace_add(&trace, arena, text, &err) != KP_OK)
        return;
    kp_gpu_trace_finish(&trace);
    FUZZ_CHECK(kp_gpu_trace_peak_bytes(&trace, all) >= 0);
    kp_gpu_activity activity = kp_gpu_trace_sum(arena, &trace, all);
    kp_writer writer = kp_writer_new(arena);
    kp_gpu_activity_write(&writer, NULL, &activity);
    FUZZ_CHECK(kp_gpu_activity_read(&activity, arena, parse_back(&writer), &err) == KP_OK);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    kp_arena arena = {0};
    check_listing(&arena, (kp_str){(const char *)data, size});
    check_trace(&arena, (kp_str){(const char *)data, size});
    kp_arena_free(&arena);
    return 0;
}
