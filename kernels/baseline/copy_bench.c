#include "baseline/copy.h"
#include "bench/benchmarks.h"

#include <string.h>

void copy_bench(kp_state *state)
{
    size_t bytes = (size_t)kp_int(state, "mebibytes") << 20;
    uint8_t *in = kp_alloc(state, bytes);
    uint8_t *out = kp_alloc(state, bytes);
    kp_fill_u8(state, in, bytes);
    kp_set_bytes(state, 2 * bytes);

    while (kp_next(state)) {
        if (USE_KERNELS(state))
            copy_gpu(kp_rotate(state, out), kp_rotate(state, in), bytes, kp_stream(state));
        else
            memcpy(out, in, bytes);
        kp_keep(out);
    }
    if (kp_verifying(state))
        kp_check_u8(state, out, kp_host_copy(state, in, bytes), bytes, 0);
}
