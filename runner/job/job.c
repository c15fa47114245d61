#include "runner/job/job.h"

#include "core/base/file.h"
#include "runner/job/base.h"
#include "runner/job/borrowing.h"
#include "runner/job/configs.h"
#include "runner/job/locks.h"
#include "runner/job/measure.h"
#include "runner/probe/host.h"
#include "runner/workspace/trust.h"

kp_status job_open_repository(repo **out, kp_arena *arena, const job_request *request,
                              kp_error *err)
{
    *out = request->local;
    if (request->local)
        return KP_OK;
    const char *work_dir;
    KP_TRY(kp_folder_make(&work_dir, arena, request->work_dir, 0700, err));
    kp_arena held = {0};
    kp_status status = lock_work_dir(&held, work_dir, request->watcher, err);
    if (status == KP_OK)
        status = source_open_mirror(out, arena, request, work_dir, err);
    kp_arena_free(&held);
    return status;
}

static void describe_machine(kp_measurement *out, kp_arena *arena, const job_request *request)
{
    kp_properties machine = {0};
    host_describe(&machine, arena);
    if (request->gpu)
        gpu_describe(request->gpu, &machine, arena);
    for (kp_side side = 0; side < KP_SIDES; side++)
        kp_properties_merge(&out->runs[side].results.environment, arena, &machine);
    out->testbed = request->testbed ? request->testbed : kp_default_testbed(&machine);
}

/* Both sides get every key, or the report would see no difference. What a side has without being
 * given it is left out, as that may be a secret. */
static void describe_setups(kp_measurement *out, kp_arena *arena, const job_request *request)
{
    for (kp_side side = 0; side < KP_SIDES; side++) {
        const side_setup *own = &request->setups[side], *other = &request->setups[kp_other(side)];
        kp_properties *facts = &out->runs[side].results.environment;
        for (size_t i = 0; i < other->env.count; i++)
            kp_properties_set(facts, arena,
                              kp_sprintf(arena, "setup.env.%s", other->env.items[i].key),
                              "(not given)");
        for (size_t i = 0; i < own->env.count; i++)
            kp_properties_set(facts, arena,
                              kp_sprintf(arena, "setup.env.%s", own->env.items[i].key),
                              own->env.items[i].value);
        if (own->build || other->build)
            kp_properties_set(facts, arena, "setup.build",
                              own->build ? own->build : "(that of " KP_CONFIG_FILE ")");
    }
}

/* Before the build, which may take an hour. A container can have CUDA without NVML. */
static kp_status check_for_gpu(const kp_config *config, const job_request *request, kp_error *err)
{
    if (request->gpu || (!request->sandbox && kp_file_exists("/dev/nvidiactl")))
        return KP_OK;
    for (size_t i = 0; i < config->suites.count; i++)
        if (config->suites.items[i].device == KP_DEVICE_GPU)
            return kp_fail(err, KP_FAILED,
                           KP_CONFIG_FILE ": line %zu: the suite needs a GPU, and this machine has "
                                          "none",
                           config->suites.items[i].line);
    return KP_OK;
}

static bool leaves_no_suite(const job_change *change, const kp_config *config)
{
    for (size_t i = 0; i < config->suites.count; i++)
        if (!change_spares_suite(change, config, &config->suites.items[i]))
            return false;
    return true;
}

/* Takes the work folder for as long as `held` lives. */
static kp_status build(built_job *built, kp_measurement *out, kp_arena *arena, kp_arena *held,
                       const job_request *request, kp_error *err)
{
    *out = (kp_measurement){.filter = request->spec.filter};
    *built = (built_job){0};
    job_side *sides = built->sides;
    const char *work_dir, *suffix;
    job_source source;
    KP_TRY(kp_folder_make(&work_dir, arena, request->work_dir, 0700, err));
    KP_TRY(lock_work_dir(held, work_dir, request->watcher, err));
    KP_TRY(source_find(&source, out, arena, request, work_dir, err));
    KP_TRY(borrow_configs(&source, out, arena, request, err));
    KP_TRY(source_complete(&source, out, arena, request, err));
    KP_TRY(configs_read_head(&sides[KP_HEAD], out, arena, &source, err));
    KP_TRY(check_for_gpu(&sides[KP_HEAD].config, request, err));
    describe_machine(out, arena, request);
    describe_setups(out, arena, request);
    KP_TRY(trust_choose_folders(&suffix, held, request, &source, out, work_dir, err));
    for (kp_side side = 0; side < KP_SIDES; side++) {
        sides[side].side = side;
        sides[side].work_dir = work_dir;
        sides[side].folder = kp_sprintf(arena, "%s/%s%s/", work_dir, kp_side_names[side], suffix);
        sides[side].trusted = !*suffix;
    }

    KP_TRY(change_find(&built->change, out, &source, request->spec.sparing, err));
    built->is_spared = leaves_no_suite(&built->change, &sides[KP_HEAD].config);
    if (built->is_spared) {
        observer_note(request->watcher, "the change reaches no suite, so nothing is built");
        sides[KP_HEAD].suites = sides[KP_HEAD].config.suites;
        change_leave_out_suites(&built->change, &sides[KP_HEAD], out, arena);
        return configs_read_base(sides, out, arena, &source, err);
    }

    /* The head goes first: if it does not build, the verdict is in. */
    observer_phase(request->watcher, 0.05, "building the head");
    KP_TRY(side_build(&sides[KP_HEAD], &out->runs[KP_HEAD], arena, request, &source, err));
    if (out->runs[KP_HEAD].error)
        return configs_read_base(sides, out, arena, &source, err);
    observer_phase(request->watcher, 0.15, "building the base");
    return base_build(built, out, arena, request, &source, err);
}

static kp_status measure(kp_measurement *out, kp_arena *arena, const job_request *request,
                         const built_job *built, kp_error *err)
{
    kp_run *base = &out->runs[KP_BASE], *head = &out->runs[KP_HEAD];
    if (!head->error && !built->is_spared)
        KP_TRY(measure_sides(out, arena, request, built->sides, &built->change, err));
    base_restore_removed(built, out, arena);
    kp_properties_sort(&base->results.environment);
    kp_properties_sort(&head->results.environment);
    if (!head->error && out->filter && !request->spec.only.name &&
        base->results.benchmarks.count + head->results.benchmarks.count == 0)
        return kp_fail(err, KP_INVALID,
                       "no benchmark fits \"%s\"; a pattern must fit the whole name, so it may "
                       "need a *",
                       out->filter);
    return KP_OK;
}

kp_status job_run(kp_measurement *out, kp_arena *arena, const job_request *request, kp_error *err)
{
    kp_arena held = {0};
    built_job built;
    kp_status status = build(&built, out, arena, &held, request, err);
    if (status == KP_OK)
        status = measure(out, arena, request, &built, err);
    kp_arena_free(&held);
    return status;
}

/* A copy that measuring can add to. */
static kp_measurement copy_unmeasured(kp_arena *arena, const kp_measurement *unmeasured)
{
    kp_measurement copy = *unmeasured;
    copy.warnings = (kp_warnings){0};
    for (size_t i = 0; i < unmeasured->warnings.count; i++)
        *KP_PUSH(arena, &copy.warnings) = unmeasured->warnings.items[i];
    for (kp_side side = 0; side < KP_SIDES; side++) {
        copy.runs[side].results = (kp_results){0};
        kp_properties_merge(&copy.runs[side].results.environment, arena,
                            &unmeasured->runs[side].results.environment);
    }
    return copy;
}

kp_status job_repeat(kp_arena *arena, const job_request *request, const job_series *series,
                     kp_error *err)
{
    kp_arena held = {0};
    built_job built;
    kp_measurement unmeasured;
    kp_status status = build(&built, &unmeasured, arena, &held, request, err);

    job_request repeated = *request;
    repeated.watcher = series->watcher;
    repeated.skips_causes = true;
    for (size_t i = 0; status == KP_OK && i < series->count; i++) {
        /* Or a job that waits for the GPU would never find its lock free. */
        if (i)
            lock_give_way();
        kp_arena scratch = {0};
        kp_measurement measurement = copy_unmeasured(&scratch, &unmeasured);
        status = measure(&measurement, &scratch, &repeated, &built, err);
        if (status == KP_OK)
            status = series->take(series->context, &scratch, &measurement, err);
        kp_arena_free(&scratch);
    }
    kp_arena_free(&held);
    return status;
}
