#include "runner/tools/tool.h"

#include "core/base/file.h"

#include <string.h>

static const tool *const tools[] = {&tool_harness, &tool_nvbench, &tool_google_benchmark,
                                    &tool_catch2,  &tool_pytest,  &tool_python,
                                    &tool_asv,     &tool_command, &tool_process};

kp_status tool_find(const tool **out, const kp_suite *suite, kp_error *err)
{
    const char *names[KP_COUNT(tools) + 1] = {0};
    for (size_t i = 0; i < KP_COUNT(tools); i++)
        names[i] = tools[i]->name;
    int index;
    if (kp_word_choose(&index, "tool", suite->tool, names, err) != KP_OK)
        return kp_context(err, KP_INVALID, KP_CONFIG_FILE ": line %zu", suite->tool_line);
    *out = tools[index];
    for (size_t i = 0; (*out)->times_process && i < suite->timers.count; i++)
        if (!kp_equal(suite->timers.items[i], KP_WALL_TIME))
            return kp_fail(err, KP_INVALID,
                           KP_CONFIG_FILE
                           ": line %zu: a %s has only wall_time, cpu_simulation and peak_memory",
                           suite->tool_line, suite->tool);
    return KP_OK;
}

kp_strings tool_timers(kp_arena *arena, const tool *driver, const kp_suite *suite, bool on_gpu)
{
    if (on_gpu && suite->timers.count)
        return suite->timers;
    kp_strings timers = {0};
    *KP_PUSH(arena, &timers) = on_gpu && driver->prefers_gpu_time ? KP_GPU_TIME : KP_WALL_TIME;
    return timers;
}

tool_choice tool_choose(const tool_selection *selection, kp_benchmark_id id)
{
    if (selection->filter && !kp_pattern_matches(selection->filter, id))
        return FILTERED_OUT;
    if (!kp_id_fits(selection->only, id))
        return FILTERED_OUT;
    return kp_policy_rule(selection->policy, id).ignore ? IGNORED : SELECTED;
}

const char *tool_path(kp_arena *arena, const tool_target *target, const char *path)
{
    return sandbox_inside(arena, target->box, path);
}

child_spec tool_child_spec(const tool_target *target)
{
    return (child_spec){.command = target->command ? target->command : target->suite->run,
                        .wrapper = target->wrapper,
                        .strict = true,
                        .dir = target->checkout,
                        .env = &target->env,
                        .watcher = target->watcher,
                        .box = target->box};
}

void tool_name_command(const tool_target *target, kp_error *err)
{
    enum { LONGEST = 80 };
    const char *command = target->suite->run;
    size_t size = strcspn(command, "\n");
    size = size < LONGEST ? size : LONGEST;
    bool cut = command[size + strspn(command + size, "\n")];
    kp_error how = *err;
    kp_error_set(err, "\"%.*s%s\" %s", (int)size, command, cut ? "..." : "", how.message);
}

kp_status tool_run_child(child **out, kp_arena *arena, const tool_target *target,
                         const child_spec *spec, kp_error *err)
{
    KP_TRY(child_start(out, arena, spec, err));
    kp_status status = child_wait(*out, target->suite->timeout_ms, err);
    if (child_is_to_blame(status))
        tool_name_command(target, err);
    return status;
}

kp_status tool_fresh_folder(const char **out, kp_arena *arena, const tool_target *target,
                            const char *name, kp_error *err)
{
    const char *path = kp_sprintf(arena, "%s/%s", target->scratch_dir, name);
    if (kp_file_remove(path, err) != KP_OK || kp_folder_make(out, arena, path, 0755, err) != KP_OK)
        return KP_UNAVAILABLE;
    return KP_OK;
}

kp_status tool_output_folder(const char **out, kp_arena *arena, const tool_target *target,
                             kp_error *err)
{
    return tool_fresh_folder(out, arena, target, "output", err);
}

kp_status tool_blame_output(const tool_target *target, kp_status status, const char *what,
                            kp_error *err)
{
    if (status == KP_NOT_FOUND)
        kp_error_set(err, "wrote no %s", what);
    else
        kp_error_prefix(err, "wrote a result file that cannot be read");
    tool_name_command(target, err);
    return KP_FAILED;
}

bool tool_names_a_failure(const kp_results *given)
{
    for (size_t i = 0; i < given->benchmarks.count; i++)
        if (given->benchmarks.items[i].status == KP_RESULT_FAILED)
            return true;
    return false;
}
