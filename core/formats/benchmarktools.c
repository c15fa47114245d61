/* Julia's BenchmarkTools.save: [versions, [value, ...]], where a value is ["Type", {fields}]. */
#include "core/formats/json_formats.h"
#include "core/formats/reader.h"
#include "core/formats/text/reader.h"

#include <math.h>
#include <string.h>

typedef struct {
    kp_reader in;
    kp_buf path;
    bool has_parameters, has_comparisons;
} julia_reader;

/* NULL unless it is such a value. */
static const char *type_of(const kp_json *value)
{
    const kp_json *first = kp_json_is_array(value) ? kp_json_first(value) : NULL;
    const char *type = kp_json_is_object(kp_json_next(first)) ? kp_json_as_string(first) : NULL;
    const char *plain = type ? kp_after(type, "BenchmarkTools.") : NULL;
    return plain ? plain : type;
}

/* The first of the saved values, which may lack their versions, or be one with no list around it.
 */
static const kp_json *first_value(const kp_json *root)
{
    if (!kp_json_is_array(root) || type_of(root))
        return root;
    const kp_json *first = kp_json_first(root);
    if (!kp_json_is_object(first))
        return first;
    return type_of(kp_json_next(first)) ? kp_json_next(first) : kp_json_first(kp_json_next(first));
}

static kp_status read_result(julia_reader *julia, const kp_json *object, bool is_estimate)
{
    kp_reader *in = &julia->in;
    const char *name =
        julia->path.size ? kp_str_copy(in->arena, kp_buf_str(&julia->path)) : "(no name)";
    kp_result result = kp_result_named(name);
    if (strchr(name, '/'))
        result.group = kp_str_copy(in->arena, (kp_str){name, strcspn(name, "/")});
    kp_fields fields = kp_fields_of(object, in->err);
    /* The file does not say whether an estimate is the least time, the median or the mean. */
    result.figures.statistic = is_estimate ? "estimate" : NULL;
    result.figures.value = is_estimate ? kp_field_number(&fields, "time", NAN) : NAN;
    KP_JSON_EACH (item, is_estimate ? NULL : kp_required_array(&fields, "times"))
        if (!kp_json_as_number(KP_PUSH(in->arena, &result.figures.samples), item))
            kp_fields_fail(&fields, "\"times\" must hold finite numbers");
    KP_TRY(fields.status);
    const kp_json *parameters = kp_json_next(kp_json_first(kp_json_at(object, "params")));
    result.figures.batch = (int64_t)fmin(fmax(kp_number_at(parameters, "evals"), 0), 1e15);
    kp_reader_metric(in, &result, kp_str_of("allocations"), kp_number_at(object, "allocs"));
    kp_reader_metric(in, &result, kp_str_of("allocated_bytes"), kp_number_at(object, "memory"));
    kp_reader_metric(in, &result, kp_str_of("gc_time_ns"), kp_number_at(object, "gctime"));
    return kp_reader_keep(in, &result);
}

static kp_status read_value(julia_reader *julia, const kp_json *value)
{
    const char *type = type_of(value);
    const kp_json *object = kp_json_next(kp_json_first(value));
    size_t number = julia->in.out->benchmarks.count + 1, outer_size = julia->path.size;
    julia->has_parameters |= kp_equal(type, "Parameters");
    julia->has_comparisons |= kp_equal(type, "TrialRatio") || kp_equal(type, "TrialJudgement");
    if (!type)
        return kp_fail(julia->in.err, KP_INVALID,
                       "\"%.200s\" is no value of the form [\"Type\", {...}]",
                       kp_str_copy(julia->in.arena, kp_buf_str(&julia->path)));
    if (kp_equal(type, "Trial") || kp_equal(type, "TrialEstimate"))
        return kp_row_blame(read_result(julia, object, !kp_equal(type, "Trial")), number,
                            outer_size ? kp_buf_text(&julia->path) : "", julia->in.err);
    const kp_json *data = kp_equal(type, "BenchmarkGroup") ? kp_json_at(object, "data") : NULL;
    KP_JSON_EACH (member, kp_json_is_object(data) ? data : NULL) {
        kp_buf_printf(&julia->path, "%s%s", outer_size ? "/" : "", kp_json_name(member));
        KP_TRY(read_value(julia, member));
        julia->path.size = outer_size;
    }
    return KP_OK;
}

static bool detect(const kp_source *source)
{
    static const char *const types[] = {
        "BenchmarkGroup", "Trial", "TrialEstimate", "TrialRatio", "TrialJudgement",
        "Parameters",     NULL};
    const char *type = type_of(first_value(source->json));
    return type && kp_word_index(type, types) >= 0;
}

static kp_status read_file(kp_results *out, kp_arena *arena, const kp_source *source, kp_error *err)
{
    static const kp_fact facts[] = {{"lib.julia", "Julia"}, {NULL, NULL}};
    if (!detect(source))
        return kp_fail(err, KP_INVALID, "expected the JSON of BenchmarkTools.save");
    julia_reader julia = {kp_reader_of(out, arena, source, err), .path.arena = arena};
    for (const kp_json *value = first_value(source->json); value; value = kp_json_next(value))
        KP_TRY(read_value(&julia, value));
    if (!out->benchmarks.count && (julia.has_parameters || julia.has_comparisons))
        return kp_fail(err, KP_INVALID,
                       "the file holds %s, and no results; save what `run` returns",
                       julia.has_parameters ? "tuning parameters" : "a comparison");
    kp_rows_name_apart(out, arena, 0);
    kp_environment_copy(&out->environment, arena, kp_json_first(source->json), facts);
    return KP_OK;
}

const kp_format kp_benchmarktools_format = {"benchmarktools", detect, .read = read_file};
