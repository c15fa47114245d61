/* A command that is timed as a whole, as one benchmark named after its suite. */
#include "runner/tools/tool.h"

static kp_status run(kp_results *out, kp_arena *arena, const tool_request *request, kp_error *err)
{
    const tool_target *target = request->target;
    kp_result *result = KP_PUSH(arena, &out->benchmarks);
    *result = kp_result_named(target->suite->name);
    if (tool_choose(request->selection,
                    (kp_benchmark_id){result->id.name, result->id.name, NULL}) != SELECTED) {
        kp_result_end(result, KP_RESULT_SKIPPED, "ignored");
        return KP_OK;
    }

    child *process;
    child_spec spec = tool_child_spec(target);
    kp_status status = tool_run_child(&process, arena, target, &spec, err);
    if (child_is_to_blame(status)) {
        kp_result_end(result, KP_RESULT_FAILED, kp_strdup(arena, err->message));
        return KP_OK;
    }
    KP_TRY(status);
    result->figures.value = (double)(process->ended_ns - process->started_ns);
    return KP_OK;
}

const tool tool_process = {"process", run, .times_process = true};
