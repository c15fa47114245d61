/* A Python script, in which each call of a timing helper is a benchmark. Python loads our
 * sitecustomize.py as it starts, so the command can have any form. */
#include "runner/tools/python_harness.h"

static void load_hook(tool_target *target, kp_arena *arena)
{
    python_harness_put_on_path(target, arena, "/start_up");
    /* Or a loop over a set would take another order in each run. */
    if (!kp_properties_get(&target->env, "PYTHONHASHSEED"))
        kp_properties_set(&target->env, arena, "PYTHONHASHSEED", "0");
}

static const python_loader loader = {
    &tool_python, load_hook,
    "results, so it started no Python that reads our $PYTHONPATH; -I, -E and -S prevent that"};

static kp_status run_script(kp_results *out, kp_arena *arena, const tool_request *request,
                            bool only_list, kp_error *err)
{
    KP_TRY(python_harness_run(out, arena, &loader, request, only_list, err));
    if (out->benchmarks.count || request->wanted_count)
        return KP_OK;
    kp_error_set(err, "called no timing helper in its own process. We look for Triton's do_bench "
                      "and do_bench_cudagraph, flashinfer's bench_gpu_time, "
                      "torch.utils.benchmark.Timer and cupyx.profiler.benchmark");
    tool_name_command(request->target, err);
    if (!request->target->suite->each)
        return KP_INVALID;
    /* Among many scripts, some do other things. */
    observer_note(request->target->watcher, "%s", err->message);
    return KP_OK;
}

static kp_status run(kp_results *out, kp_arena *arena, const tool_request *request, kp_error *err)
{
    return run_script(out, arena, request, false, err);
}

static kp_status list(kp_results *out, kp_arena *arena, const tool_target *target, kp_error *err)
{
    return run_script(out, arena, &(tool_request){.target = target}, true, err);
}

/* A script cannot say what is still to come, so one whole run finds the list that it then offers.
 * That run also compiles and tunes, with the GPU to itself. */
static kp_status adapt_to_protocol(tool_target *target, kp_arena *arena, const kp_results *wanted,
                                   kp_error *err)
{
    kp_results all = {0};
    if (wanted->benchmarks.count == 0) {
        kp_status status = list(&all, arena, target, err);
        /* The survey then tells a mistake of the head's from one of the base's. */
        KP_TRY(status == KP_INVALID ? KP_FAILED : status);
        wanted = &all;
    }
    return python_harness_adapt(target, arena, &loader, wanted, err);
}

const tool tool_python = {"python",
                          run,
                          .prepare = python_harness_prepare,
                          .list = list,
                          .adapt_to_protocol = adapt_to_protocol,
                          .prefers_gpu_time = true,
                          .is_script = true,
                          .reports_as_it_goes = true,
                          .is_on_python_harness = true};
