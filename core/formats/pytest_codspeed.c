/* What pytest-codspeed writes into .codspeed/ in its walltime mode. */
#include "core/formats/json_formats.h"
#include "core/formats/reader.h"

#include <math.h>
#include <string.h>

/* Outside a git repository the test's path is absolute, and its folders differ between checkouts.
 */
static const char *name_in(kp_arena *arena, const char *uri)
{
    char *name = kp_strdup(arena, uri), *file = name;
    const char *test = strstr(name, "::");
    for (char *c = name; test && c < test; c++) {
        *c = (char)(*c == '\\' ? '/' : *c);
        file = *c == '/' ? c + 1 : file;
    }
    return *name == '/' || (*name && kp_after(name + 1, ":/")) ? file : name;
}

static kp_status read_row(kp_results *out, kp_arena *arena, kp_names *names, const kp_json *item,
                          kp_error *err)
{
    kp_fields fields = kp_fields_of(item, err);
    const char *uri = kp_field_required(&fields, "uri"),
               *test = kp_field_string(&fields, "name", uri);
    if (!kp_field_object(&fields, "stats"))
        kp_fields_fail(&fields, "\"stats\" is required");
    KP_TRY(fields.status);
    kp_result *row;
    KP_TRY(kp_row_add(&row, out, arena, kp_name_of(names, arena, uri, name_in(arena, uri)), err));
    row->group = kp_str_copy(arena, (kp_str){test, strcspn(test, "[")});
    kp_row_set_summary(row, (kp_summary){kp_field_number(&fields, "stats.median_ns", NAN),
                                         kp_field_number(&fields, "stats.mean_ns", NAN),
                                         kp_field_number(&fields, "stats.stdev_ns", NAN),
                                         kp_field_number(&fields, "stats.rounds", NAN)});
    row->figures.batch = kp_field_int(&fields, "stats.iter_per_round", 0);
    return fields.status;
}

static kp_status read_file(kp_results *out, kp_arena *arena, const kp_source *source, kp_error *err)
{
    static const kp_fact facts[] = {
        {"lib.python", "python.sysconfig.py_version"},
        {"lib.pytest-codspeed", "python.dependencies.pytest-codspeed"},
        {"lib.torch", "python.dependencies.torch"},
        {"lib.triton", "python.dependencies.triton"},
        {"lib.jax", "python.dependencies.jax"},
        {"lib.numpy", "python.dependencies.numpy"},
        {NULL, NULL},
    };
    const char *mode = kp_string_at(source->json, "instrument.type");
    if (mode && !kp_json_at(source->json, "benchmarks"))
        return kp_fail(
            err, KP_INVALID,
            "CodSpeed's mode \"%.50s\" writes no results; run with --codspeed-mode=walltime", mode);
    kp_fields fields = kp_fields_of(source->json, err);
    const kp_json *items = kp_required_array(&fields, "benchmarks");
    KP_TRY(fields.status);
    kp_names names = {0};
    size_t number = 0;
    KP_JSON_EACH (item, items)
        KP_TRY(kp_row_blame(read_row(out, arena, &names, item, err), ++number,
                            kp_string_at(item, "name"), err));
    kp_environment_copy(&out->environment, arena, source->json, facts);
    return KP_OK;
}

static bool detect(const kp_source *source)
{
    const char *creator = kp_string_at(source->json, "creator.name");
    return creator && strstr(creator, "codspeed");
}

const kp_format kp_pytest_codspeed_format = {"pytest-codspeed", detect, .read = read_file};
