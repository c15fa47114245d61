#include "runner/tools/python_harness.h"

#include "core/base/file.h"
#include "core/formats/native.h"

#include <string.h>

extern const kp_embedded_file python_files[];

static const char *harness_dir(kp_arena *arena, const tool_target *target)
{
    return kp_sprintf(arena, "%s/python", target->scratch_dir);
}

kp_status python_harness_prepare(tool_target *target, kp_arena *arena, kp_error *err)
{
    for (const kp_embedded_file *file = python_files; file->name; file++) {
        const char *path = kp_sprintf(arena, "%s/%s", harness_dir(arena, target), file->name);
        const char *folder =
            kp_str_copy(arena, (kp_str){path, (size_t)(strrchr(path, '/') - path)});
        if (kp_folder_make(&folder, arena, folder, 0755, err) != KP_OK ||
            kp_file_write_scratch(path, kp_embedded_find(python_files, file->name), err) != KP_OK)
            return KP_UNAVAILABLE;
    }
    return KP_OK;
}

void python_harness_add_to(tool_target *target, kp_arena *arena, const char *variable,
                           char separator, const char *item)
{
    const char *theirs = kp_properties_get(&target->env, variable);
    kp_properties_set(&target->env, arena, variable,
                      theirs && *theirs ? kp_sprintf(arena, "%s%c%s", theirs, separator, item)
                                        : item);
}

void python_harness_put_on_path(tool_target *target, kp_arena *arena, const char *below)
{
    static const char mark[] = "PYTHONPATH=";
    const char *ours =
        kp_sprintf(arena, "%s%s", tool_path(arena, target, harness_dir(arena, target)), below);
    const char *theirs = kp_properties_get(&target->env, "PYTHONPATH");
    kp_properties_set(&target->env, arena, "PYTHONPATH",
                      theirs && *theirs ? kp_sprintf(arena, "%s:%s", ours, theirs) : ours);

    const char *command = target->command;
    kp_buf kept = {.arena = arena};
    for (const char *at; (at = strstr(command, mark)); command = at + strlen(mark)) {
        kp_buf_append(&kept, (kp_str){command, (size_t)(at - command)});
        kp_buf_printf(&kept, "%s" PYTHON_HARNESS_FOLDER "%s:", mark, below);
    }
    kp_buf_puts(&kept, command);
    target->command = kp_buf_text(&kept);
}

static void write_wanted(kp_writer *order, const tool_request *request)
{
    kp_write_array(order, "wanted");
    for (size_t i = 0; i < request->wanted_count; i++) {
        const kp_result *wanted = &request->wanted[i];
        kp_write_object(order, NULL);
        kp_write_string(order, "name", wanted->id.name);
        kp_write_string(order, "group", wanted->group ? wanted->group : "");
        kp_properties_write(order, "params", &wanted->params);
        kp_write_int(order, "batch", wanted->figures.batch);
        kp_write_object_end(order);
    }
    kp_write_array_end(order);
}

/* Makes `*out` the request's target, with its order in `folder`. With no `journal`, the harness
 * speaks the protocol. */
static kp_status give_order(tool_target *out, kp_arena *arena, const python_loader *loader,
                            const tool_request *request, const char *folder, const char *journal,
                            bool only_list, kp_error *err)
{
    const tool_target target = *request->target;
    kp_writer order = kp_writer_new(arena);
    kp_write_object(&order, NULL);
    kp_write_string(&order, "journal", journal ? tool_path(arena, &target, journal) : NULL);
    kp_write_string(&order, "checkout", tool_path(arena, &target, target.checkout));
    kp_write_string(&order, "scratch", tool_path(arena, &target, target.scratch_dir));
    kp_write_bool(&order, "only_list", only_list);
    kp_write_bool(&order, "watched", target.purpose != FOR_TIMING);
    kp_write_bool(&order, "profiled", target.purpose == FOR_PROFILING);
    kp_strings timers = tool_timers(arena, loader->driver, target.suite, target.may_use_gpu);
    kp_write_array(&order, "instruments");
    for (size_t i = 0; i < timers.count; i++)
        kp_write_string(&order, NULL, timers.items[i]);
    kp_write_array_end(&order);
    write_wanted(&order, request);
    kp_write_object_end(&order);
    const char *path = kp_sprintf(arena, "%s/order.json", folder);
    if (kp_file_write_scratch(path, kp_buf_str(&order.text), err) != KP_OK)
        return KP_UNAVAILABLE;

    *out = target;
    out->command = target.suite->run;
    out->env = (kp_properties){0};
    kp_properties_merge(&out->env, arena, &target.env);
    kp_properties_set(&out->env, arena, "KERNELPACE_ORDER", tool_path(arena, &target, path));
    kp_properties_set(&out->env, arena, "KERNELPACE_PYTHON_HARNESS",
                      tool_path(arena, &target, harness_dir(arena, &target)));
    if (target.suite->times_give_memory && target.purpose == FOR_TIMING)
        kp_properties_set(&out->env, arena, "KERNELPACE_PEAK_MEMORY", "1");
    loader->load(out, arena);
    return KP_OK;
}

kp_status python_harness_adapt(tool_target *target, kp_arena *arena, const python_loader *loader,
                               const kp_results *wanted, kp_error *err)
{
    const char *folder;
    KP_TRY(tool_output_folder(&folder, arena, target, err));
    tool_request request = {target, NULL, wanted->benchmarks.items, wanted->benchmarks.count};
    KP_TRY(give_order(target, arena, loader, &request, folder, NULL, false, err));
    /* Holding it to one core would change the times of code with threads. */
    target->core_from_last = 0;
    return KP_OK;
}

/* Each line is a result file of our own. It may also have `misplaced`, or `all_reported`. */
typedef struct {
    const char *misplaced; /* Which of the repository's packages came from elsewhere. */
    bool all_reported;     /* The process came to its end, and each failure has its row. */
} ending;

static kp_status read_journal(kp_results *out, ending *end, kp_arena *arena, const char *path,
                              kp_error *err)
{
    kp_str text;
    KP_TRY(kp_file_read(&text, arena, path, KP_RESULT_FILE_LIMIT_BYTES, err));
    for (const char *line = text.data, *stop; (stop = strchr(line, '\n')); line = stop + 1) {
        const kp_json *entry;
        kp_results part;
        KP_TRY(kp_json_parse(&entry, arena, (kp_str){line, (size_t)(stop - line)}, err));
        KP_TRY(kp_native_read(&part, arena, entry, err));
        kp_properties_merge(&out->environment, arena, &part.environment);
        for (size_t i = 0; i < part.benchmarks.count; i++)
            *KP_PUSH(arena, &out->benchmarks) = part.benchmarks.items[i];
        kp_fields fields = kp_fields_of(entry, err);
        end->misplaced = kp_field_string(&fields, "misplaced", end->misplaced);
        end->all_reported = kp_field_bool(&fields, "all_reported", false);
    }
    return KP_OK;
}

kp_status python_harness_run(kp_results *out, kp_arena *arena, const python_loader *loader,
                             const tool_request *request, bool only_list, kp_error *err)
{
    const char *folder;
    KP_TRY(tool_output_folder(&folder, arena, request->target, err));
    const char *journal = kp_sprintf(arena, "%s/journal", folder);
    tool_target target;
    KP_TRY(give_order(&target, arena, loader, request, folder, journal, only_list, err));
    child_spec spec = tool_child_spec(&target);

    child *process;
    kp_status status = tool_run_child(&process, arena, &target, &spec, err);
    if (status != KP_OK && !child_is_to_blame(status))
        return status;
    ending end = {0};
    kp_error unread;
    kp_status read = read_journal(out, &end, arena, journal, status == KP_OK ? err : &unread);
    if (end.misplaced)
        return kp_fail(err, KP_INVALID, "%s", end.misplaced);
    if (status == KP_FAILED && strstr(err->message, "No module named 'kernelpace_"))
        kp_error_prefix(err, "the command must add to $PYTHONPATH, not replace it");
    else if (status == KP_FAILED && strstr(err->message, "._version'"))
        kp_error_prefix(err, "a checkout lacks what git ignores, so `build` must make _version.py");
    if (status != KP_OK)
        return status;
    if (read != KP_OK)
        return tool_blame_output(&target, read, loader->if_not_loaded, err);
    if (!end.all_reported) { /* A pipe, say, hid its exit status. */
        kp_error_set(err, "ended with exit status 0, but its Python did not come to a good end");
        tool_name_command(&target, err);
        return KP_FAILED;
    }
    return KP_OK;
}
