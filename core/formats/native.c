#include "core/formats/native.h"

#include "core/formats/reader.h"
#include "core/stats/summary.h"
#include "core/stats/unpaired.h"

#include <float.h>
#include <math.h>

enum { VERSION = 1 };

static const char *const devices[] = {"cpu", "gpu", NULL};

static void read_figures(kp_result *result, kp_arena *arena, kp_fields *fields)
{
    double scale = kp_ns_in(result->figures.unit);
    if (scale == 0)
        scale = 1;
    else
        result->figures.unit = KP_NS;

    /* Samples are stored as float32, which bounds them. */
    result->figures.value = scale * kp_field_number(fields, "value", NAN);
    if (fabs(result->figures.value) > FLT_MAX)
        kp_fields_fail(fields, "\"value\" is beyond 3e38");
    const kp_json *samples = kp_field_array(fields, "samples");
    result->figures.samples.capacity = kp_json_count(samples);
    result->figures.samples.items = KP_NEW(arena, double, result->figures.samples.capacity);
    KP_JSON_EACH (item, samples) {
        double sample = 0;
        if (!kp_json_as_number(&sample, item) || fabs(scale * sample) > FLT_MAX)
            kp_fields_fail(fields, "sample %zu must be a number within 3e38",
                           result->figures.samples.count + 1);
        result->figures.samples.items[result->figures.samples.count++] = scale * sample;
    }
    if (isnan(result->figures.value) && result->figures.samples.count) {
        result->figures.value =
            kp_median(result->figures.samples.items, result->figures.samples.count);
        result->figures.statistic = "median";
    }
    if (isnan(result->figures.value))
        kp_fields_fail(fields, "it needs a \"value\" or \"samples\"");
    int64_t count = kp_field_int(fields, "count", 0);
    kp_bounded bounded = kp_bound_by_deviation(
        result->figures.value, scale * kp_field_number(fields, "stddev", NAN),
        count > 0 ? (size_t)count : 0, !kp_equal(result->figures.statistic, "mean"));
    result->figures.low = scale * kp_field_number(fields, "low", NAN);
    result->figures.high = scale * kp_field_number(fields, "high", NAN);
    if (!(result->figures.low <= result->figures.value &&
          result->figures.value <= result->figures.high)) {
        result->figures.low = bounded.low;
        result->figures.high = bounded.high;
    }
    result->figures.mean = scale * kp_field_number(fields, "mean", NAN);
    result->figures.batch = kp_field_int(fields, "batch", 0);
    result->figures.resolution = scale * fabs(kp_field_number(fields, "resolution", 0));
}

static void read_pairs(kp_pairs *pairs, kp_arena *arena, kp_fields *fields)
{
    KP_JSON_EACH (item, kp_field_array(fields, "pairs")) {
        kp_pair pair;
        const kp_json *first = kp_json_first(item);
        if (!kp_json_as_number(&pair.best, first) ||
            !kp_json_as_number(&pair.mean, kp_json_next(first)))
            pair = (kp_pair){NAN, NAN};
        *KP_PUSH(arena, pairs) = pair;
    }
}

static kp_status read_result(kp_result *result, kp_arena *arena, const kp_json *object,
                             kp_error *err)
{
    kp_fields fields = kp_fields_of(object, err);
    *result = kp_result_named(kp_field_required(&fields, "name"));
    result->id.suite = kp_field_string(&fields, "suite", result->id.suite);
    result->id.instrument = kp_field_string(&fields, "instrument", result->id.instrument);
    result->group = kp_field_string(&fields, "group", NULL);
    int device = kp_field_choice(&fields, "device", devices, -1);
    result->device = device < 0 ? NULL : devices[device];
    result->status = kp_field_choice(&fields, "status", kp_result_status_names, KP_RESULT_OK);
    result->figures.unit = kp_field_string(&fields, "unit", result->figures.unit);
    kp_result_set_direction(
        result, kp_direction_at(kp_field_choice(&fields, "better", kp_direction_words, -1)));
    result->figures.statistic = kp_field_string(&fields, "statistic", result->figures.statistic);
    result->output_hash = kp_field_string(&fields, "output_hash", NULL);
    if (result->status == KP_RESULT_OK)
        read_figures(result, arena, &fields);
    else
        result->reason = kp_field_string(&fields, "reason", "no reason was given");
    read_pairs(&result->pairs, arena, &fields);

    const kp_json *params = kp_field_object(&fields, "params");
    const kp_json *metrics = kp_field_object(&fields, "metrics");
    const kp_json *metric_units = kp_field_object(&fields, "metric_units");
    const kp_json *functions = kp_field_array(&fields, "functions");
    const kp_json *calls = kp_field_array(&fields, "calls");
    const kp_json *untimed = kp_field_object(&fields, "untimed_run");
    KP_TRY(fields.status);
    KP_TRY(kp_untimed_read(&result->profile, arena, untimed, err));
    KP_TRY(kp_check_count(kp_json_count(params), KP_MOST_PARAMS, "parameters", err));
    KP_TRY(kp_check_count(kp_json_count(metrics), KP_MOST_METRICS, "metrics", err));
    KP_TRY(kp_costs_read(&result->profile.functions, arena, functions, err));
    KP_TRY(kp_costs_read(&result->profile.calls, arena, calls, err));
    KP_TRY(kp_properties_read(&result->params, arena, params, err));
    return kp_metrics_read(&result->metrics, arena, metrics, metric_units, err);
}

kp_status kp_native_read(kp_results *out, kp_arena *arena, const kp_json *object, kp_error *err)
{
    *out = (kp_results){0};
    kp_fields fields = kp_fields_of(object, err);
    if (kp_field_int(&fields, "kernelpace", 0) != VERSION)
        kp_fields_fail(&fields, "\"kernelpace\" must be %d, the version that we read", VERSION);
    const kp_json *environment = kp_field_object(&fields, "environment");
    const kp_json *benchmarks = kp_required_array(&fields, "benchmarks");
    KP_TRY(fields.status);
    KP_TRY(kp_check_count(kp_json_count(environment), KP_MOST_ENVIRONMENT_KEYS, "environment keys",
                          err));
    KP_TRY(kp_properties_read(&out->environment, arena, environment, err));

    KP_JSON_EACH (item, benchmarks) {
        kp_result *result;
        KP_TRY(kp_row_add(&result, out, arena, "", err));
        kp_status status = read_result(result, arena, item, err);
        KP_TRY(kp_row_blame(status, out->benchmarks.count, result->id.name, err));
    }
    return KP_OK;
}

static void write_figures(kp_writer *writer, const kp_result *result)
{
    kp_write_number(writer, "value", result->figures.value);
    kp_write_string(writer, "statistic", result->figures.statistic);
    kp_write_array(writer, "samples");
    for (size_t i = 0; i < result->figures.samples.count; i++)
        kp_write_number(writer, NULL, result->figures.samples.items[i]);
    kp_write_array_end(writer);
    /* With samples, these follow from them. */
    if (result->figures.samples.count < 2 && !isnan(result->figures.mean))
        kp_write_number(writer, "mean", result->figures.mean);
    if (result->figures.samples.count < 2 && !isnan(result->figures.low)) {
        kp_write_number(writer, "low", result->figures.low);
        kp_write_number(writer, "high", result->figures.high);
    }
    if (result->figures.batch)
        kp_write_int(writer, "batch", result->figures.batch);
    if (result->figures.resolution > 0)
        kp_write_number(writer, "resolution", result->figures.resolution);
}

static void write_pairs(kp_writer *writer, const kp_pairs *pairs)
{
    kp_write_array(writer, "pairs");
    for (size_t i = 0; i < pairs->count; i++) {
        kp_write_array(writer, NULL);
        kp_write_number(writer, NULL, pairs->items[i].best);
        kp_write_number(writer, NULL, pairs->items[i].mean);
        kp_write_array_end(writer);
    }
    kp_write_array_end(writer);
}

static void write_result(kp_writer *writer, const kp_result *result)
{
    kp_write_object(writer, NULL);
    kp_write_string(writer, "name", result->id.name);
    kp_write_optional(writer, "suite", *result->id.suite ? result->id.suite : NULL);
    kp_write_optional(writer, "group", result->group);
    kp_properties_write(writer, "params", &result->params);
    kp_write_string(writer, "instrument", result->id.instrument);
    kp_write_optional(writer, "device", result->device);
    kp_write_string(writer, "status", kp_result_status_names[result->status]);
    kp_write_optional(writer, "reason", result->reason);
    kp_write_optional(writer, "unaffected", kp_unaffected_word(result->unaffected));
    kp_write_string(writer, "unit", result->figures.unit);
    if (result->figures.better)
        kp_write_string(writer, "better", kp_direction_word(result->figures.better));
    if (result->status == KP_RESULT_OK)
        write_figures(writer, result);
    kp_metrics_write(writer, "metrics", &result->metrics);
    if (kp_metrics_state_units(&result->metrics))
        kp_metrics_write_units(writer, "metric_units", &result->metrics);
    kp_write_optional(writer, "output_hash", result->output_hash);
    if (result->profile.functions.count)
        kp_costs_write(writer, "functions", &result->profile.functions);
    if (result->profile.calls.count)
        kp_costs_write(writer, "calls", &result->profile.calls);
    if (kp_profile_is_of_untimed_run(&result->profile))
        kp_untimed_write(writer, "untimed_run", &result->profile);
    if (result->pairs.count)
        write_pairs(writer, &result->pairs);
    kp_write_object_end(writer);
}

void kp_native_write(kp_writer *writer, const char *key, const kp_results *results)
{
    kp_write_object(writer, key);
    kp_write_int(writer, "kernelpace", VERSION);
    kp_properties_write(writer, "environment", &results->environment);
    kp_write_array(writer, "benchmarks");
    for (size_t i = 0; i < results->benchmarks.count; i++)
        write_result(writer, &results->benchmarks.items[i]);
    kp_write_array_end(writer);
    kp_write_object_end(writer);
}

static bool detect(const kp_source *source)
{
    const kp_json *version = kp_json_at(source->json, "kernelpace");
    return version && !kp_json_is_object(version);
}

static kp_status read_file(kp_results *out, kp_arena *arena, const kp_source *source, kp_error *err)
{
    return kp_native_read(out, arena, source->json, err);
}

const kp_format kp_native_format = {"kernelpace", detect, .read = read_file};
