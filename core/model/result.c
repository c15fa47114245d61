#include "core/model/result.h"

#include "core/stats/summary.h"
#include "core/stats/unpaired.h"

#include <math.h>
#include <string.h>

enum { MAX_METRICS = 1000 };

const char *const kp_instruments[] = {KP_GPU_TIME, KP_WALL_TIME, KP_CPU_SIMULATION, NULL};
const char *const kp_result_status_names[] = {"ok", "skipped", "failed", NULL};

void kp_numbers_thin(kp_numbers *numbers, size_t most)
{
    if (numbers->count <= most)
        return;
    for (size_t i = 0; i < most; i++)
        numbers->items[i] = numbers->items[i * numbers->count / most];
    numbers->count = most;
}

kp_result kp_result_named(const char *name)
{
    return (kp_result){
        .id = {"", name, KP_WALL_TIME},
        .figures = {"ns", KP_LOWER_IS_BETTER, NAN, "median", .mean = NAN, .low = NAN, .high = NAN}};
}

kp_id_map kp_results_by_id(kp_arena *arena, const kp_results *results)
{
    kp_id_map by_id = {0};
    for (size_t i = 0; i < results->benchmarks.count; i++)
        kp_id_map_put(&by_id, arena, results->benchmarks.items[i].id,
                      &results->benchmarks.items[i]);
    return by_id;
}

void kp_result_end(kp_result *result, kp_result_status status, const char *reason)
{
    result->status = status;
    result->reason = reason;
    result->figures.value = result->figures.mean = result->figures.low = result->figures.high = NAN;
    result->figures.samples.count = 0;
}

void kp_result_set_direction(kp_result *result, kp_direction stated)
{
    result->figures.better = stated ? stated : kp_direction_of_unit(result->figures.unit);
}

void kp_result_summarise(kp_result *result)
{
    const double *samples = result->figures.samples.items;
    size_t count = result->figures.samples.count;
    if (count < 2)
        return;
    result->figures.mean = kp_mean(samples, count);
    double squares = 0;
    for (size_t i = 0; i < count; i++)
        squares += (samples[i] - result->figures.mean) * (samples[i] - result->figures.mean);
    kp_bounded bounded =
        kp_equal(result->figures.statistic, "mean")
            ? kp_bound_by_deviation(result->figures.value, sqrt(squares / (double)(count - 1)),
                                    count, false)
            : kp_bound_median(result->figures.value, samples, count);
    result->figures.low = bounded.low;
    result->figures.high = bounded.high;
}

const char *kp_default_testbed(const kp_properties *environment)
{
    const char *const keys[] = {"gpu.name", "cpu.model"};
    for (size_t i = 0; i < KP_COUNT(keys); i++) {
        const char *name = kp_properties_get(environment, keys[i]);
        if (name && *name)
            return name;
    }
    return "unknown";
}

static kp_metric *find_metric(const kp_metrics *metrics, const char *name)
{
    for (size_t i = 0; i < metrics->count; i++)
        if (strcmp(metrics->items[i].name, name) == 0)
            return &metrics->items[i];
    return NULL;
}

double kp_metrics_get(const kp_metrics *metrics, const char *name)
{
    const kp_metric *metric = find_metric(metrics, name);
    return metric ? metric->value : NAN;
}

void kp_metrics_set(kp_metrics *metrics, kp_arena *arena, const char *name, double value)
{
    kp_metric *metric = find_metric(metrics, name);
    if (!metric) {
        metric = KP_PUSH(arena, metrics);
        metric->name = kp_strdup(arena, name);
    }
    metric->value = value;
}

void kp_metrics_write(kp_writer *writer, const char *key, const kp_metrics *metrics)
{
    kp_write_object(writer, key);
    for (size_t i = 0; i < metrics->count; i++)
        kp_write_number(writer, metrics->items[i].name, metrics->items[i].value);
    kp_write_object_end(writer);
}

kp_status kp_metrics_read(kp_metrics *out, kp_arena *arena, const kp_json *object, kp_error *err)
{
    *out = (kp_metrics){0};
    if (kp_json_count(object) > MAX_METRICS)
        return kp_fail(err, KP_TOO_LARGE, "there are more than %d metrics", MAX_METRICS);
    KP_JSON_EACH (member, object) {
        double value;
        if (kp_json_as_number(&value, member))
            kp_metrics_set(out, arena, kp_json_name(member), value);
        else if (kp_json_first(member) || kp_json_as_text(arena, member))
            return kp_fail(err, KP_INVALID, "the metric \"%s\" must be a number",
                           kp_json_name(member));
    }
    return KP_OK;
}

bool kp_result_is_out_of_budget(const kp_result *result)
{
    return result && result->status == KP_RESULT_SKIPPED &&
           kp_equal(result->reason, KP_OUT_OF_BUDGET);
}
