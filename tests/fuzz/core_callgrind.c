/* Callgrind's output, which a benchmark can write itself. The server must take what it comes to. */
#include "core/formats/callgrind.h"
#include "tests/fuzz/fuzz.h"

static void check_costs(kp_arena *arena, const kp_costs *costs)
{
    kp_error err;
    const kp_json *array;
    kp_costs again;
    kp_writer writer = kp_writer_new(arena);
    kp_costs_write(&writer, NULL, costs);
    FUZZ_CHECK(kp_json_parse(&array, arena, kp_buf_str(&writer.text), &err) == KP_OK);
    FUZZ_CHECK(kp_costs_read(&again, arena, array, &err) == KP_OK && again.count == costs->count);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    kp_arena arena = {0};
    kp_error err;
    kp_callgrind sum = {0};
    if (kp_callgrind_add(&sum, &arena, (kp_str){(const char *)data, size}, &err) == KP_OK) {
        kp_result result = kp_result_named("any");
        kp_callgrind_fill(&result, &arena, &sum, 3);
        check_costs(&arena, &result.profile.calls);
        check_costs(&arena, &result.profile.functions);
    }
    kp_arena_free(&arena);
    return 0;
}
