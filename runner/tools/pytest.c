/* A pytest-benchmark suite. All is done by our plugin, kernelpace_pytest.py, which the environment
 * loads; so the command can be a script, or start pytest several times. */
#include "core/base/file.h"
#include "core/formats/native.h"
#include "runner/tools/tool.h"

#include <string.h>

#define PLUGIN "kernelpace_pytest"

extern const kp_embedded_file python_files[];

static const char *plugin_dir(kp_arena *arena, const tool_target *target)
{
    return kp_sprintf(arena, "%s/pytest", target->scratch_dir);
}

static kp_status prepare(tool_target *target, kp_arena *arena, kp_error *err)
{
    const char *package = kp_sprintf(arena, "%s/kernelpace_harness", plugin_dir(arena, target));
    if (kp_folder_make(&package, arena, package, 0755, err) != KP_OK)
        return KP_UNAVAILABLE;
    for (const kp_embedded_file *file = python_files; file->name; file++)
        if (kp_file_write_scratch(kp_sprintf(arena, "%s/%s", plugin_dir(arena, target), file->name),
                                  kp_embedded_find(python_files, file->name), err) != KP_OK)
            return KP_UNAVAILABLE;
    return KP_OK;
}

static void add_to_list(kp_properties *env, kp_arena *arena, const char *name, char separator,
                        const char *item)
{
    const char *theirs = kp_properties_get(env, name);
    kp_properties_set(env, arena, name,
                      theirs && *theirs ? kp_sprintf(arena, "%s%c%s", theirs, separator, item)
                                        : item);
}

/* `PYTHONPATH=src pytest` would drop the plugin's folder from the path. */
static const char *keep_plugin_on_path(kp_arena *arena, const char *command)
{
    static const char mark[] = "PYTHONPATH=";
    kp_buf kept = {.arena = arena};
    for (const char *at; (at = strstr(command, mark)); command = at + strlen(mark)) {
        kp_buf_append(&kept, (kp_str){command, (size_t)(at - command)});
        kp_buf_printf(&kept, "%s\"$KERNELPACE_PYTEST_PATH\":", mark);
    }
    kp_buf_puts(&kept, command);
    return kp_buf_text(&kept);
}

/* With no `output`, the plugin speaks the harness protocol. */
static kp_status write_order(const char *path, kp_arena *arena, const tool_request *request,
                             const char *output, bool only_list, kp_error *err)
{
    const tool_target *target = request->target;
    kp_writer order = kp_writer_new(arena);
    kp_write_object(&order, NULL);
    kp_write_string(&order, "output", output ? tool_path(arena, target, output) : NULL);
    kp_write_string(&order, "checkout", tool_path(arena, target, target->checkout));
    kp_write_bool(&order, "only_list", only_list);
    kp_strings timers = tool_timers(arena, &tool_pytest, target->suite, target->may_use_gpu);
    kp_write_array(&order, "instruments");
    for (size_t i = 0; i < timers.count; i++)
        kp_write_string(&order, NULL, timers.items[i]);
    kp_write_array_end(&order);
    kp_write_object(&order, "wanted");
    for (size_t i = 0; i < request->wanted_count; i++)
        kp_write_int(&order, request->wanted[i].id.name, request->wanted[i].figures.batch);
    kp_write_object_end(&order);
    kp_write_object_end(&order);
    return kp_file_write_scratch(path, kp_buf_str(&order.text), err) == KP_OK ? KP_OK
                                                                              : KP_UNAVAILABLE;
}

/* Each line is a result file of our own. It may also have `misplaced`, or `all_reported`. */
typedef struct {
    const char *misplaced; /* Which of the repository's packages came from elsewhere. */
    bool all_reported;     /* pytest came to its end, and each failure has its row. */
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

static void load_plugin(tool_target *target, kp_arena *arena, const char *order)
{
    const char *plugins = tool_path(arena, target, plugin_dir(arena, target));
    kp_properties env = {0};
    kp_properties_merge(&env, arena, &target->env);
    kp_properties_set(&env, arena, "KERNELPACE_PYTEST_ORDER", tool_path(arena, target, order));
    kp_properties_set(&env, arena, "KERNELPACE_PYTEST_PATH", plugins);
    add_to_list(&env, arena, "PYTHONPATH", ':', plugins);
    /* The first loads it before other plugins. The second still does if a script drops the first.
     */
    add_to_list(&env, arena, "PYTEST_ADDOPTS", ' ', "-p " PLUGIN);
    add_to_list(&env, arena, "PYTEST_PLUGINS", ',', PLUGIN);
    target->env = env;
    target->command = keep_plugin_on_path(arena, target->suite->run);
}

static kp_status adapt_to_protocol(tool_target *target, kp_arena *arena, const kp_results *wanted,
                                   kp_error *err)
{
    const char *folder;
    KP_TRY(tool_output_folder(&folder, arena, target, err));
    const char *order = kp_sprintf(arena, "%s/order.json", folder);
    tool_request request = {target, NULL, wanted->benchmarks.items, wanted->benchmarks.count};
    KP_TRY(write_order(order, arena, &request, NULL, false, err));
    load_plugin(target, arena, order);
    /* Holding it to one core would change the times of code with threads. */
    target->core_from_last = 0;
    return KP_OK;
}

static kp_status run_pytest(kp_results *out, kp_arena *arena, const tool_request *request,
                            bool only_list, kp_error *err)
{
    const tool_target *target = request->target;
    const char *folder;
    KP_TRY(tool_output_folder(&folder, arena, target, err));
    const char *order = kp_sprintf(arena, "%s/order.json", folder);
    const char *journal = kp_sprintf(arena, "%s/journal", folder);
    KP_TRY(write_order(order, arena, request, journal, only_list, err));
    tool_target with_plugin = *target;
    load_plugin(&with_plugin, arena, order);
    child_spec spec = tool_child_spec(&with_plugin);

    child *process;
    kp_status status = tool_run_child(&process, arena, target, &spec, err);
    if (status != KP_OK && !child_is_to_blame(status))
        return status;
    ending end = {0};
    kp_error unread;
    kp_status read = read_journal(out, &end, arena, journal, status == KP_OK ? err : &unread);
    if (end.misplaced)
        return kp_fail(err, KP_INVALID, "%s", end.misplaced);
    if (status == KP_FAILED && strstr(err->message, "No module named '" PLUGIN "'"))
        kp_error_prefix(err, "the command must add to $PYTHONPATH, not replace it");
    if (status != KP_OK)
        return status;
    if (read != KP_OK)
        return tool_blame_output(target, read,
                                 "results, so it did not start pytest with our "
                                 "$PYTEST_PLUGINS",
                                 err);
    if (!end.all_reported) { /* A pipe, say, hid its exit status. */
        kp_error_set(err, "ended with exit status 0, but pytest did not come to a good end");
        tool_name_command(target, err);
        return KP_FAILED;
    }
    return KP_OK;
}

static kp_status run(kp_results *out, kp_arena *arena, const tool_request *request, kp_error *err)
{
    return run_pytest(out, arena, request, false, err);
}

static kp_status list(kp_results *out, kp_arena *arena, const tool_target *target, kp_error *err)
{
    return run_pytest(out, arena, &(tool_request){.target = target}, true, err);
}

const tool tool_pytest = {"pytest-benchmark",
                          run,
                          .prepare = prepare,
                          .list = list,
                          .adapt_to_protocol = adapt_to_protocol,
                          .reports_as_it_goes = true};
