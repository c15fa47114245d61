/* A command that writes a result file to $KERNELPACE_OUTPUT. */
#include "core/base/file.h"
#include "core/files/result_file.h"
#include "runner/tools/tool.h"

static kp_status write_wanted(const char *path, kp_arena *arena, const tool_request *request,
                              kp_error *err)
{
    kp_buf names = {.arena = arena};
    for (size_t i = 0; i < request->wanted_count; i++)
        if (i == 0 || !kp_equal(request->wanted[i].id.name, request->wanted[i - 1].id.name))
            kp_buf_printf(&names, "%s\n", request->wanted[i].id.name);
    return kp_file_write_scratch(path, kp_buf_str(&names), err);
}

static kp_status read_output(kp_results *out, kp_arena *arena, const char *path,
                             const kp_columns *columns, kp_error *err)
{
    if (!columns)
        return kp_result_file_collect(out, arena, path, NULL, err);
    kp_str table;
    KP_TRY(kp_file_read(&table, arena, path, KP_RESULT_FILE_LIMIT_BYTES, err));
    return kp_results_parse(out, arena, table, (kp_read_options){.columns = columns}, err);
}

static kp_status run(kp_results *out, kp_arena *arena, const tool_request *request, kp_error *err)
{
    const tool_target *target = request->target;
    const char *folder;
    KP_TRY(tool_output_folder(&folder, arena, target, err));
    const char *output = kp_sprintf(arena, "%s/results", folder);
    const char *wanted = kp_sprintf(arena, "%s/benchmarks", folder);
    if (write_wanted(wanted, arena, request, err) != KP_OK)
        return KP_UNAVAILABLE;

    kp_properties env = {0};
    kp_properties_merge(&env, arena, &target->env);
    kp_properties_set(&env, arena, "KERNELPACE_OUTPUT", tool_path(arena, target, output));
    kp_properties_set(&env, arena, "KERNELPACE_BENCHMARKS", tool_path(arena, target, wanted));
    kp_properties_set(&env, arena, "KERNELPACE_VERIFY", request->wanted_count ? "0" : "1");
    child_spec spec = tool_child_spec(target);
    spec.env = &env;

    child *process;
    kp_status status = tool_run_child(&process, arena, target, &spec, err);
    if (status != KP_OK && !child_is_to_blame(status))
        return status;
    /* A command that failed may still have said which of its benchmarks did. */
    kp_error unread;
    kp_status read =
        read_output(out, arena, output, target->suite->columns, status == KP_OK ? err : &unread);
    if (read != KP_OK)
        *out = (kp_results){0};
    if (status == KP_OK && read != KP_OK)
        return tool_blame_output(target, read, "result file to $KERNELPACE_OUTPUT", err);
    return status;
}

const tool tool_command = {.name = "command", .run = run};
