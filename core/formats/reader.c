#include "core/formats/reader.h"

#include "core/stats/summary.h"
#include "core/stats/unpaired.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

double kp_ns_in(const char *unit)
{
    static const struct {
        double ns;
        const char *spellings[8];
    } times[] = {
        {1, {"ns", "nsec", "nanosecond", "nanoseconds"}},
        {1e3, {"us", "\u00b5s", "\u03bcs", "usec", "microsecond", "microseconds"}},
        {1e6, {"ms", "msec", "millisecond", "milliseconds"}},
        {1e9, {"s", "sec", "secs", "second", "seconds"}},
        {1e-3, {"ps", "picosecond", "picoseconds"}},
    };
    for (size_t i = 0; i < KP_COUNT(times); i++)
        if (kp_word_index(unit, times[i].spellings) >= 0)
            return times[i].ns;
    return 0;
}

double kp_ns_in_free_text(kp_arena *arena, const char *unit)
{
    static const char *const each[] = {"op", "iter", "iteration", "call", "run", NULL};
    char *per = kp_strdup(arena, unit);
    for (char *c = per; *c; c++)
        *c = (char)tolower((unsigned char)*c);
    const char *time = strsep(&per, "/");
    return !per || kp_word_index(per, each) >= 0 ? kp_ns_in(time) : 0;
}

kp_status kp_check_count(size_t count, size_t limit, const char *what, kp_error *err)
{
    return count <= limit ? KP_OK
                          : kp_fail(err, KP_TOO_LARGE, "there are more than %zu %s", limit, what);
}

kp_status kp_row_add(kp_result **out, kp_results *results, kp_arena *arena, const char *name,
                     kp_error *err)
{
    KP_TRY(kp_check_count(results->benchmarks.count + 1, KP_MOST_ROWS, "rows", err));
    KP_TRY(kp_check_count(strlen(name), KP_MOST_NAME_BYTES, "bytes in a name", err));
    *out = KP_PUSH(arena, &results->benchmarks);
    **out = kp_result_named(name);
    return KP_OK;
}

kp_status kp_row_blame(kp_status status, size_t number, const char *name, kp_error *err)
{
    if (status == KP_OK)
        return KP_OK;
    return kp_context(err, status, "benchmark %zu (\"%.200s\")", number, name ? name : "");
}

kp_status kp_row_set_param(kp_result *row, kp_arena *arena, const char *key, const char *value,
                           kp_error *err)
{
    kp_properties_set(&row->params, arena, key, value);
    return kp_check_count(row->params.count, KP_MOST_PARAMS, "parameters", err);
}

kp_status kp_row_set_metric(kp_result *row, kp_arena *arena, const char *name, double value,
                            kp_error *err)
{
    if (isfinite(value))
        kp_metrics_set(&row->metrics, arena, name, value);
    return kp_check_count(row->metrics.count, KP_MOST_METRICS, "metrics", err);
}

kp_status kp_environment_set(kp_properties *environment, kp_arena *arena, const char *key,
                             const char *value, kp_error *err)
{
    kp_properties_set(environment, arena, key, value);
    return kp_check_count(environment->count, KP_MOST_ENVIRONMENT_KEYS, "environment keys", err);
}

void kp_row_set_summary(kp_result *row, kp_summary summary)
{
    if (isnan(summary.median) && row->figures.samples.count)
        summary.median = kp_median(row->figures.samples.items, row->figures.samples.count);
    bool is_median = !isnan(summary.median);
    row->figures.value = is_median ? summary.median : summary.mean;
    row->figures.statistic = is_median ? "median" : "mean";
    row->figures.mean = summary.mean;
    if (row->figures.samples.count >= 2 || !(summary.count >= 2))
        return;
    kp_bounded bounded = kp_bound_by_deviation(row->figures.value, summary.deviation,
                                               (size_t)fmin(summary.count, 1e15), is_median);
    row->figures.low = bounded.low;
    row->figures.high = bounded.high;
}

void kp_row_derive_work(kp_result *row, kp_arena *arena, double time_ns)
{
    static const struct {
        const char *rate, *work;
    } metrics[] = {{"items_per_second", KP_ITEMS_PER_ITERATION},
                   {"bytes_per_second", KP_BYTES_PER_ITERATION}};
    for (size_t i = 0; i < KP_COUNT(metrics) && row->metrics.count < KP_MOST_METRICS; i++) {
        double work = kp_metrics_get(&row->metrics, metrics[i].rate) * time_ns / 1e9;
        if (work > 0 && isfinite(work))
            kp_metrics_set(&row->metrics, arena, metrics[i].work, (float)work);
    }
}

void kp_row_set_seconds(kp_result *row, kp_arena *arena, const kp_json *array)
{
    size_t count = kp_json_count(array);
    kp_numbers samples = {KP_NEW(arena, double, count), 0, count};
    KP_JSON_EACH (item, array) {
        double seconds;
        if (!kp_json_as_number(&seconds, item))
            return;
        samples.items[samples.count++] = 1e9 * seconds;
    }
    row->figures.samples = samples;
}

const char *kp_name_apart(kp_map *taken, kp_arena *arena, const char *name)
{
    const char *unique = name;
    size_t *uses = kp_map_get(taken, name);
    while (uses && kp_map_get(taken, unique))
        unique = kp_sprintf(arena, "%s #%zu", name, ++*uses);
    uses = KP_NEW(arena, size_t, 1);
    *uses = 1;
    kp_map_put(taken, arena, unique, uses);
    return unique;
}

const char *kp_name_of(kp_names *names, kp_arena *arena, const char *identity, const char *name)
{
    const char *given = kp_map_get(&names->by_identity, identity);
    if (!given) {
        given = kp_name_apart(&names->taken, arena, kp_strdup(arena, name));
        kp_map_put(&names->by_identity, arena, kp_strdup(arena, identity), (void *)given);
    }
    return given;
}

void kp_rows_name_apart(kp_results *results, kp_arena *arena, size_t first)
{
    kp_map taken = {0};
    for (size_t i = first; i < results->benchmarks.count; i++) {
        kp_result *row = &results->benchmarks.items[i];
        row->id.name = kp_name_apart(&taken, arena, row->id.name);
    }
}

double kp_number_at(const kp_json *object, const char *dotted_path)
{
    double number;
    return kp_json_as_number(&number, kp_json_at(object, dotted_path)) ? number : NAN;
}

const char *kp_string_at(const kp_json *object, const char *dotted_path)
{
    return kp_json_as_string(kp_json_at(object, dotted_path));
}

const kp_json *kp_required_array(kp_fields *fields, const char *path)
{
    const kp_json *array = kp_field_array(fields, path);
    if (!array)
        kp_fields_fail(fields, "\"%s\" is required", path);
    return array;
}

void kp_environment_copy(kp_properties *environment, kp_arena *arena, const kp_json *object,
                         const kp_fact *facts)
{
    for (const kp_fact *fact = facts; fact->key; fact++) {
        const char *value = kp_json_as_text(arena, kp_json_at(object, fact->path));
        if (value && *value)
            kp_properties_set(environment, arena, fact->key, value);
    }
}

static void become_metric(kp_result *row, const kp_metric *metric)
{
    /* Words such as "error" and "accuracy" tell the direction, in a name as in a unit. */
    const char *unit = kp_metric_unit(metric) ? kp_metric_unit(metric) : metric->name;
    double scale = kp_ns_in(unit);
    row->id.instrument = metric->name;
    row->figures.unit = scale ? KP_NS : unit;
    row->figures.value = metric->value * (scale ? scale : 1);
    kp_result_set_direction(row, KP_DIRECTION_UNKNOWN);
}

kp_status kp_rows_from_metric(kp_results *results, kp_arena *arena, const char *name, kp_error *err)
{
    size_t count = results->benchmarks.count;
    bool any_has_value = false;
    for (size_t i = 0; i < count; i++) {
        kp_result owner = results->benchmarks.items[i], *row;
        kp_metric *metric = kp_metrics_find(&owner.metrics, name);
        any_has_value |= owner.status == KP_RESULT_OK;
        if (!metric)
            continue;
        KP_TRY(kp_row_add(&row, results, arena, owner.id.name, err));
        row->id.suite = owner.id.suite;
        row->group = owner.group;
        row->params = owner.params;
        row->device = owner.device;
        become_metric(row, metric);
        kp_metric *end = owner.metrics.items + --results->benchmarks.items[i].metrics.count;
        memmove(metric, metric + 1, (size_t)(end - metric) * sizeof *metric);
    }
    if (results->benchmarks.count == count && any_has_value)
        return kp_fail(
            err, KP_INVALID,
            "no benchmark has the metric \"%.100s\"; `kernelpace show --json` lists them", name);
    return KP_OK;
}
