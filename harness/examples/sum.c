#include <kernelpace.h>

static void on_cpu(kp_state *state)
{
    size_t count = kp_int(state, "count");
    float *x = (float *)kp_alloc(state, count * sizeof(float));
    kp_fill_f32(state, x, count, 0, 1);
    kp_set_bytes(state, count * sizeof(float));
    while (kp_next(state)) {
        float sum = 0;
        for (size_t i = 0; i < count; i++)
            sum += x[i];
        kp_keep(&sum);
    }
}

KP_MAIN(suite) { kp_axis(kp_add(suite, "sum", NULL, on_cpu), "count", "1000 100000"); }
