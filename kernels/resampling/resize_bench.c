#include "bench/image_bench.h"
#include "resampling/resize_gpu.h"

#include <stdlib.h>

typedef struct {
    resize_plan *plans; /* One for each image. */
    int planned;
    void *scratch;
    resize_layout layout;
    void *tables;
} resize_job;

static double definition(void *context, image in, int index, int y, int x)
{
    const resize_job *job = context;
    return resize_definition(in, &job->plans[index], y, x);
}

static void on_cpu(void *context, image out, image in, int index)
{
    const resize_job *job = context;
    resize_cpu(out, in, &job->plans[index], job->scratch);
}

static void on_gpu(void *context, image_batch out, image_batch in, kp_state *state)
{
    const resize_job *job = context;
    if (USE_KERNELS(state))
        resize_gpu(out, in, &job->layout, kp_rotate(state, job->tables), kp_stream(state));
}

/* Fixed point leaves u8 no room to differ. */
static const image_operation RESIZE = {definition, on_cpu, on_gpu, .u8_tolerance = 0,
                                       .f32_tolerance = 2e-6};

static bool prepare_cpu(resize_job *job, kp_state *state, image_batch out, image_batch in,
                        resize_filter filter)
{
    job->scratch = kp_alloc_host(state, resize_scratch_bytes(out.bounds, in.bounds));
    job->plans = kp_alloc_host(state, in.count * sizeof *job->plans);
    for (; kp_ok(state) && job->planned < in.count; job->planned++) {
        int i = job->planned;
        if (!resize_plan_init(&job->plans[i], image_batch_at(out, i), image_batch_at(in, i),
                              filter))
            return false;
    }
    return true;
}

static bool prepare_gpu(resize_job *job, kp_state *state, image_batch out, image_batch in,
                        resize_filter filter)
{
    resize_workspace workspace;
    if (!resize_workspace_init(&workspace, out, in, filter))
        return false;
    job->layout = workspace.layout;
    job->tables = kp_alloc(state, workspace.table_bytes);
    kp_upload(state, job->tables, workspace.tables, workspace.table_bytes);
    free(workspace.tables);
    return true;
}

void resize_bench(kp_state *state)
{
    bool expand = kp_choice(state, "direction", ALL_DIRECTIONS) == 0;
    resize_filter filter = (resize_filter)kp_choice(state, "filter", ALL_FILTERS);
    bench_batch in = image_bench_input(state);
    bench_batch out = image_bench_output(state, in, expand ? 2 : 1, expand ? 1 : 2);
    if (!kp_ok(state))
        return;

    resize_job job = {0};
    if (!prepare_cpu(&job, state, out.host, in.host, filter) ||
        (USE_KERNELS(state) && !prepare_gpu(&job, state, out.host, in.host, filter)))
        kp_fail(state, "no memory for the filter's weights");
    image_bench_run(state, &RESIZE, &job, out, in);
    for (int i = 0; i < job.planned; i++)
        resize_plan_free(&job.plans[i]);
}
