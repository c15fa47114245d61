/* The reader of binaries, which come from anyone's build. */
#include "core/binaries/binary.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    kp_arena arena = {0};
    kp_error err;
    kp_kernels kernels;
    if (kp_kernels_read(&kernels, &arena, (kp_str){(const char *)data, size}, &err) == KP_OK) {
        FUZZ_CHECK(kp_kernels_compare(&arena, &kernels, &kernels).count == 0);
        for (size_t i = 0; i < kernels.count; i++)
            FUZZ_CHECK(!(kp_kernel_occupancy(&kernels.items[i]) > 1));
    }
    kp_arena_free(&arena);
    return 0;
}
