#include "runner/job/job.h"

#include "core/base/file.h"
#include "runner/job/configs.h"
#include "runner/job/locks.h"
#include "runner/job/measure.h"
#include "runner/probe/host.h"

static void describe_machine(kp_measurement *out, kp_arena *arena, const job_request *request)
{
    kp_properties machine = {0};
    host_describe(&machine, arena);
    if (request->gpu)
        gpu_describe(request->gpu, &machine, arena);
    for (kp_side side = 0; side < KP_SIDES; side++)
        kp_properties_merge(&out->runs[side].results.environment, arena, &machine);
    const char *gpu_name = kp_properties_get(&machine, "gpu.name");
    out->testbed = request->testbed ? request->testbed
                   : gpu_name       ? gpu_name
                                    : kp_properties_get(&machine, "cpu.model");
}

/* Before the build, which may take an hour. A container can have CUDA without NVML. */
static kp_status check_for_gpu(const kp_config *config, const job_request *request, kp_error *err)
{
    if (request->gpu || kp_file_exists("/dev/nvidiactl"))
        return KP_OK;
    for (size_t i = 0; i < config->suites.count; i++)
        if (config->suites.items[i].device == KP_DEVICE_GPU)
            return kp_fail(err, KP_FAILED,
                           KP_CONFIG_FILE ": line %zu: the suite needs a GPU, and this machine has "
                                          "none",
                           config->suites.items[i].line);
    return KP_OK;
}

static kp_status run_in(const char *work_dir, kp_measurement *out, kp_arena *arena,
                        const job_request *request, kp_error *err)
{
    kp_run *base = &out->runs[KP_BASE], *head = &out->runs[KP_HEAD];
    job_source source;
    job_side sides[KP_SIDES];
    kp_policy policy;
    KP_TRY(source_find(&source, out, arena, request, work_dir, err));
    KP_TRY(configs_read(sides, &policy, out, arena, &source, err));
    KP_TRY(check_for_gpu(&sides[KP_HEAD].config, request, err));
    describe_machine(out, arena, request);

    /* The head goes first: if it does not build, the verdict is in. */
    observer_phase(request->watcher, 0.05, "building the head");
    KP_TRY(side_build(&sides[KP_HEAD], head, arena, request, &source, work_dir, err));
    if (head->error)
        return KP_OK;
    observer_phase(request->watcher, 0.15, "building the base");
    if (base->commit.sha && !base->error)
        KP_TRY(side_build(&sides[KP_BASE], base, arena, request, &source, work_dir, err));

    KP_TRY(measure_sides(out, arena, request, sides, &policy, err));
    if (out->filter && base->results.benchmarks.count + head->results.benchmarks.count == 0)
        return kp_fail(err, KP_INVALID,
                       "no benchmark fits \"%s\"; a pattern must fit the whole name, so it may "
                       "need a *",
                       out->filter);
    return KP_OK;
}

kp_status job_run(kp_measurement *out, kp_arena *arena, const job_request *request, kp_error *err)
{
    *out = (kp_measurement){.filter = request->spec.filter};
    const char *work_dir;
    KP_TRY(kp_folder_make(&work_dir, arena, request->work_dir, 0700, err));
    kp_arena held = {0};
    kp_status status = lock_work_dir(&held, work_dir, request->watcher, err);
    if (status == KP_OK)
        status = run_in(work_dir, out, arena, request, err);
    kp_arena_free(&held);
    for (kp_side side = 0; side < KP_SIDES; side++)
        kp_properties_sort(&out->runs[side].results.environment);
    return status;
}
