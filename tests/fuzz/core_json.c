/* The strict parser, which reads request bodies. What it accepts is written and read back alike. */
#include "core/base/json_read.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    kp_arena arena = {0};
    kp_error err;
    const kp_json *value;
    if (kp_json_parse(&value, &arena, (kp_str){(const char *)data, size}, &err) == KP_OK) {
        const char *text = kp_json_text(&arena, value);
        FUZZ_CHECK(kp_json_parse(&value, &arena, kp_str_of(text), &err) == KP_OK);
        FUZZ_CHECK(kp_equal(text, kp_json_text(&arena, value)));
    }
    kp_arena_free(&arena);
    return 0;
}
