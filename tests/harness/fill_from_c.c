/* A benchmark in a C file that knows nothing of CUDA, for programs whose main is elsewhere. */
#include <kernelpace.h>

void fill_from_c(kp_state *state);

void fill_from_c(kp_state *state)
{
    const size_t count = 1100003; /* More than the fill kernel has threads. */
    float *data = kp_alloc(state, count * sizeof *data);
    kp_fill_f32(state, data, count, -1, 1);
    while (kp_next(state))
        kp_keep(data);
    /* This passes unless an element is still the NaN that it was allocated as. */
    if (kp_verifying(state))
        kp_check_f32(state, data, kp_host_copy(state, data, count * sizeof *data), count, 0, 0);
}
