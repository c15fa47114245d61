#include "core/formats/json_formats.h"
#include "core/formats/reader.h"

#include <math.h>
#include <string.h>

/* What JSON cannot hold is written as UNSERIALIZABLE[repr]. */
static const char *value_text(kp_arena *arena, const kp_json *value)
{
    const char *text = kp_json_as_string(value);
    if (!text)
        return kp_json_text(arena, value);
    const char *repr = kp_after(text, "UNSERIALIZABLE[");
    if (!repr || !kp_ends_with(repr, "]"))
        return text;
    if (kp_after(repr, "b'") && kp_ends_with(repr + 2, "']"))
        return kp_str_copy(arena, (kp_str){repr + 2, strlen(repr) - 4});
    return kp_str_copy(arena, (kp_str){repr, strlen(repr) - 1});
}

static void read_stats(kp_result *row, kp_arena *arena, kp_fields *fields)
{
    if (!kp_field_object(fields, "stats"))
        kp_fields_fail(fields, "\"stats\" is required");
    kp_summary summary = {1e9 * kp_field_number(fields, "stats.median", NAN),
                          1e9 * kp_field_number(fields, "stats.mean", NAN),
                          1e9 * kp_field_number(fields, "stats.stddev", NAN),
                          kp_field_number(fields, "stats.rounds", NAN)};
    const kp_json *data = kp_json_at(fields->object, "stats.data");
    if ((double)kp_json_count(data) == summary.count) /* People shorten it by hand. */
        kp_row_set_seconds(row, arena, data);
    kp_row_set_summary(row, summary);
    row->figures.batch = kp_field_int(fields, "stats.iterations", 0);
}

static kp_status read_row(kp_results *out, kp_arena *arena, const kp_json *item, kp_error *err)
{
    kp_fields fields = kp_fields_of(item, err);
    kp_result *row;
    KP_TRY(kp_row_add(&row, out, arena, kp_field_required(&fields, "fullname"), err));
    const char *test = kp_field_string(&fields, "name", row->id.name);
    row->group = kp_json_as_text(arena, kp_json_at(item, "group"));
    if (!row->group)
        row->group = kp_str_copy(arena, (kp_str){test, strcspn(test, "[")});
    read_stats(row, arena, &fields);
    const kp_json *params = kp_field_object(&fields, "params");
    const kp_json *extra = kp_field_object(&fields, "extra_info");
    KP_TRY(fields.status);

    KP_JSON_EACH (member, params)
        KP_TRY(kp_row_set_param(row, arena, kp_json_name(member), value_text(arena, member), err));
    KP_JSON_EACH (member, extra) {
        double value;
        if (kp_json_as_number(&value, member))
            KP_TRY(kp_row_set_metric(row, arena, kp_json_name(member), value, err));
    }
    return KP_OK;
}

static kp_status read_environment(kp_properties *environment, kp_arena *arena, const kp_json *root,
                                  kp_error *err)
{
    static const kp_fact facts[] = {
        {"cpu.model", "machine_info.cpu.brand"}, /* Before py-cpuinfo 6. */
        {"cpu.model", "machine_info.cpu.brand_raw"},
        {"cpu.architecture", "machine_info.machine"},
        {"cpu.cores", "machine_info.cpu.count"},
        {"os.system", "machine_info.system"},
        {"os.kernel", "machine_info.release"},
        {"lib.python", "machine_info.python_version"},
        {"lib.python_implementation", "machine_info.python_implementation"},
        {"lib.pytest-benchmark", "version"},
        {"compiler.python", "machine_info.python_compiler"},
        {"host.name", "machine_info.node"},
        {"state.date", "datetime"},
        {"build.commit", "commit_info.id"},
        {NULL, NULL},
    };
    kp_environment_copy(environment, arena, root, facts);
    const kp_json *gpu = kp_json_at(root, "machine_info.gpu.name"); /* From a project's hook. */
    if (kp_json_as_string(gpu))
        kp_properties_set(environment, arena, "gpu.name", value_text(arena, gpu));

    const kp_json *ours = kp_json_at(root, "machine_info.kernelpace");
    KP_TRY(kp_check_count(kp_json_count(ours), KP_MOST_ENVIRONMENT_KEYS, "environment keys", err));
    KP_JSON_EACH (member, kp_json_is_object(ours) ? ours : NULL)
        KP_TRY(kp_environment_set(environment, arena, kp_json_name(member),
                                  kp_json_as_string(member), err));
    return KP_OK;
}

static kp_status read_file(kp_results *out, kp_arena *arena, const kp_source *source, kp_error *err)
{
    kp_fields fields = kp_fields_of(source->json, err);
    const kp_json *items = kp_required_array(&fields, "benchmarks");
    KP_TRY(fields.status);
    size_t number = 0;
    KP_JSON_EACH (item, items)
        KP_TRY(kp_row_blame(read_row(out, arena, item, err), ++number,
                            kp_string_at(item, "fullname"), err));
    return read_environment(&out->environment, arena, source->json, err);
}

static bool detect(const kp_source *source)
{
    const kp_json *items = kp_json_at(source->json, "benchmarks");
    return items && !kp_pytest_codspeed_format.detect(source) &&
           (kp_json_at(source->json, "machine_info") || kp_json_at(kp_json_first(items), "stats"));
}

const kp_format kp_pytest_benchmark_format = {"pytest-benchmark", detect, .read = read_file};
