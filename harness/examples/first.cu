#include <kernelpace.h>

static __global__ void negate(float *x) { x[blockIdx.x * 256 + threadIdx.x] *= -1; }

static void on_gpu(kp_state *state)
{
    size_t count = kp_int(state, "count");
    float *x = (float *)kp_alloc(state, count * sizeof(float));
    kp_fill_f32(state, x, count, 0, 1);
    while (kp_next(state))
        negate<<<count / 256, 256, 0, kp_stream(state)>>>(x);
}

KP_MAIN(suite) { kp_axis(kp_add(suite, "negate", on_gpu, NULL), "count", "65536 16777216"); }
