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
    return (kp_result){.suite = "",
                       .name = name,
                       .instrument = KP_WALL_TIME,
                       .unit = "ns",
                       .value = NAN,
                       .mean = NAN,
                       .low = NAN,
                       .high = NAN,
                       .statistic = "median"};
}

const char *kp_result_key(kp_arena *arena, const kp_result *result)
{
    const char *between = "\xff"; /* No UTF-8 has this byte. */
    char *key = KP_NEW(
        arena, char, strlen(result->suite) + strlen(result->name) + strlen(result->instrument) + 3);
    char *end = stpcpy(stpcpy(key, result->suite), between);
    stpcpy(stpcpy(stpcpy(end, result->name), between), result->instrument);
    return key;
}

kp_map kp_results_by_key(kp_arena *arena, const kp_results *results)
{
    kp_map by_key = {0};
    for (size_t i = 0; i < results->benchmarks.count; i++)
        kp_map_put(&by_key, arena, kp_result_key(arena, &results->benchmarks.items[i]),
                   &results->benchmarks.items[i]);
    return by_key;
}

void kp_result_end(kp_result *result, kp_result_status status, const char *reason)
{
    result->status = status;
    result->reason = reason;
    result->value = result->mean = result->low = result->high = NAN;
    result->samples.count = 0;
}

kp_direction kp_result_direction(const kp_result *result)
{
    if (result->direction_unknown)
        return KP_DIRECTION_UNKNOWN;
    return result->higher_is_better ? KP_HIGHER_IS_BETTER : KP_LOWER_IS_BETTER;
}

void kp_result_set_direction(kp_result *result, kp_direction stated)
{
    kp_direction direction = stated ? stated : kp_direction_of_unit(result->unit);
    result->higher_is_better = direction == KP_HIGHER_IS_BETTER;
    result->direction_unknown = direction == KP_DIRECTION_UNKNOWN;
}

void kp_result_summarise(kp_result *result)
{
    const double *samples = result->samples.items;
    size_t count = result->samples.count;
    if (count < 2)
        return;
    result->mean = kp_mean(samples, count);
    double squares = 0;
    for (size_t i = 0; i < count; i++)
        squares += (samples[i] - result->mean) * (samples[i] - result->mean);
    kp_bounded bounded = kp_equal(result->statistic, "mean")
                             ? kp_bound_by_deviation(
                                   result->value, sqrt(squares / (double)(count - 1)), count, false)
                             : kp_bound_median(result->value, samples, count);
    result->low = bounded.low;
    result->high = bounded.high;
}

void kp_result_enter_suite(kp_result *result, kp_arena *arena, const char *suite)
{
    bool has_own = *result->suite && !kp_equal(result->suite, suite);
    result->suite = has_own ? kp_sprintf(arena, "%s/%s", suite, result->suite) : suite;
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

bool kp_pattern_matches(const char *pattern, const char *suite, const char *name)
{
    if (kp_glob_match(pattern, name))
        return true;
    kp_arena scratch = {0};
    bool matches = *suite && kp_glob_match(pattern, kp_sprintf(&scratch, "%s/%s", suite, name));
    kp_arena_free(&scratch);
    return matches;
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
