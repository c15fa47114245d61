#include <kernelpace.h>

static __global__ void square(float *out, const float *in, size_t count)
{
    size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count)
        out[i] = in[i] * in[i];
}

static void bench_square(kp_state *state)
{
    size_t count = kp_int(state, "count"), bytes = count * sizeof(float);
    float *in = (float *)kp_alloc(state, bytes), *out = (float *)kp_alloc(state, bytes);
    kp_fill_f32(state, in, count, -1, 1);
    kp_set_bytes(state, 2 * bytes);

    while (kp_next(state)) {
        if (kp_on_gpu(state))
            square<<<(count + 255) / 256, 256, 0, kp_stream(state)>>>(
                (float *)kp_rotate(state, out), (float *)kp_rotate(state, in), count);
        else
            for (size_t i = 0; i < count; i++)
                out[i] = in[i] * in[i];
    }

    if (!kp_verifying(state))
        return;
    const float *host_in = (float *)kp_host_copy(state, in, bytes);
    double *expected = (double *)kp_alloc_host(state, count * sizeof(double));
    for (size_t i = 0; kp_ok(state) && i < count; i++)
        expected[i] = (double)host_in[i] * host_in[i];
    kp_check_f32_f64(state, out, expected, count, 0, 1e-6);
}

KP_MAIN(suite)
{
    kp_group *group = kp_add(suite, "square", bench_square, bench_square);
    kp_axis(group, "count", kp_suite_on_gpu(suite) ? "65536 67108864" : "65536");
}
