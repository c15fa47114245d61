/* An instrument for tests: how many lines a command prints. With its row in
 * tests/unit/CMakeLists.txt, this is all that the executable kernelpace_with_lines has beyond the
 * real one. */
#include "runner/instruments/collector.h"

static kp_status collect(kp_result *result, kp_arena *scratch, const tool *driver,
                         const tool_target *target, kp_error *err)
{
    (void)driver;
    child *process;
    child_spec spec = tool_child_spec(target);
    kp_status status = tool_run_child(&process, scratch, target, &spec, err);
    if (child_is_to_blame(status)) {
        kp_result_end(result, KP_RESULT_FAILED, kp_strdup(scratch, err->message));
        return KP_OK;
    }
    KP_TRY(status);
    result->figures.value = 0;
    for (size_t i = 0; i < process->tail_bytes; i++)
        result->figures.value += process->tail[i] == '\n';
    return KP_OK;
}

static const char *const tools[] = {"process", NULL};
const collector lines_collector = {tools, .collect = collect};
