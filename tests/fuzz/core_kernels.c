/* The reader of binaries, which come from anyone's build. */
#include "core/binaries/binary.h"
#include "core/binaries/code_changes.h"
#include "core/binaries/essence.h"
#include "tests/fuzz/fuzz.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    kp_arena arena = {0};
    kp_error err;
    kp_binary binary;
    if (kp_binary_read(&binary, &arena, (kp_str){(const char *)data, size}, &err) == KP_OK) {
        const kp_kernels kernels = binary.kernels;
        FUZZ_CHECK(kp_kernels_compare(&arena, &kernels, &kernels).count == 0);
        for (size_t i = 0; i < kernels.count; i++)
            FUZZ_CHECK(!(kp_kernel_occupancy(&kernels.items[i]) > 1));
        const kp_kernel *first = kernels.items;
        kp_kernel_code code;
        if (first && kp_binary_extract(&code, &arena, (kp_str){(const char *)data, size}, &first, 1,
                                       &err) == KP_OK)
            FUZZ_CHECK(!code.symbol || code.cubin.size);
    }
    /* Some seeds are two builds of one size, end to end. */
    const kp_str builds[KP_SIDES] = {{(const char *)data, size / 2},
                                     {(const char *)data + size / 2, size / 2}};
    kp_changed_functions changed[KP_SIDES];
    if (kp_code_compare(changed, &arena, builds, &err) == KP_OK)
        FUZZ_CHECK(memcmp(builds[KP_BASE].data, builds[KP_HEAD].data, size / 2) != 0);
    FUZZ_CHECK(kp_essence_hash(&arena, (kp_str){(const char *)data, size}));
    kp_arena_free(&arena);
    return 0;
}
