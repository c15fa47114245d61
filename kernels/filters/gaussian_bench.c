#include "bench/image_bench.h"
#include "filters/gaussian.h"

typedef struct {
    gaussian_filter filter;
    float *scratch;
} gaussian_job;

static double definition(void *context, image in, int index, int y, int x)
{
    const gaussian_job *job = context;
    (void)index;
    return gaussian_definition(in, &job->filter, y, x);
}

static void on_cpu(void *context, image out, image in, int index)
{
    const gaussian_job *job = context;
    (void)index;
    gaussian_cpu(out, in, &job->filter, job->scratch);
}

static void on_gpu(void *context, image_batch out, image_batch in, kp_state *state)
{
    const gaussian_job *job = context;
    if (USE_KERNELS(state))
        gaussian_gpu(out, in, &job->filter, kp_stream(state));
}

/* A sum that falls next to a half may round to either level. */
static const image_operation GAUSSIAN = {definition, on_cpu, on_gpu, .u8_tolerance = 1,
                                         .f32_tolerance = 2e-6};

void gaussian_bench(kp_state *state)
{
    bench_batch in = image_bench_input(state);
    bench_batch out = image_bench_output(state, in, 1, 1);
    image bounds = in.host.bounds;

    gaussian_job job = {.scratch = kp_alloc_host(state, gaussian_scratch_bytes(bounds.width))};
    border_mode border = (border_mode)kp_choice(state, "border", ALL_BORDERS);
    if (!gaussian_filter_init(&job.filter, bounds.type, kp_real(state, "sigma"), border))
        kp_fail(state, "sigma must be positive and give a radius of at most %d",
                GAUSSIAN_MAX_RADIUS);
    image_bench_run(state, &GAUSSIAN, &job, out, in);
}
