#include "core/model/metrics.h"

#include "core/model/instrument.h"

#include <math.h>
#include <string.h>

enum { MAX_METRICS = 1000 };

const char *kp_metric_unit(const kp_metric *metric)
{
    static const struct {
        const char *ending, *unit;
    } endings[] = {
        {"_ns", KP_NS},
        {"_us", "us"},
        {"_ms", "ms"},
        {"_mhz", "MHz"},
        {"bytes", "B"},
        {"_kb", "kB"},
        {"_mb", "MB"},
        {"_gb", "GB"},
        {KP_BYTES_PER_ITERATION, "B"},
        {"bytes_per_second", "B/s"},
        {KP_ITEMS_PER_ITERATION, "items"},
        {"items_per_second", "items/s"},
    };
    /* "items_per_ms" is no time. */
    const char *per = strstr(metric->name, "_per_");
    for (size_t i = 0; !metric->unit && i < KP_COUNT(endings); i++)
        if (kp_ends_with(metric->name, endings[i].ending) &&
            (!per || strstr(endings[i].ending, per)))
            return endings[i].unit;
    return metric->unit;
}

kp_metric *kp_metrics_find(const kp_metrics *metrics, const char *name)
{
    for (size_t i = 0; i < metrics->count; i++)
        if (strcmp(metrics->items[i].name, name) == 0)
            return &metrics->items[i];
    return NULL;
}

double kp_metrics_get(const kp_metrics *metrics, const char *name)
{
    const kp_metric *metric = kp_metrics_find(metrics, name);
    return metric ? metric->value : NAN;
}

kp_metric *kp_metrics_set(kp_metrics *metrics, kp_arena *arena, const char *name, double value)
{
    kp_metric *metric = kp_metrics_find(metrics, name);
    if (!metric) {
        metric = KP_PUSH(arena, metrics);
        *metric = (kp_metric){.name = kp_strdup(arena, name)};
    }
    metric->value = value;
    return metric;
}

void kp_metrics_merge(kp_metrics *into, kp_arena *arena, const kp_metrics *from)
{
    for (size_t i = 0; i < from->count; i++) {
        kp_metric *metric = kp_metrics_set(into, arena, from->items[i].name, from->items[i].value);
        if (!kp_equal(metric->unit, from->items[i].unit))
            metric->unit = kp_strdup(arena, from->items[i].unit);
    }
}

void kp_metrics_write(kp_writer *writer, const char *key, const kp_metrics *metrics)
{
    kp_write_object(writer, key);
    for (size_t i = 0; i < metrics->count; i++)
        kp_write_number(writer, metrics->items[i].name, metrics->items[i].value);
    kp_write_object_end(writer);
}

bool kp_metrics_state_units(const kp_metrics *metrics)
{
    for (size_t i = 0; i < metrics->count; i++)
        if (metrics->items[i].unit)
            return true;
    return false;
}

void kp_metrics_write_units(kp_writer *writer, const char *key, const kp_metrics *metrics)
{
    kp_write_object(writer, key);
    for (size_t i = 0; i < metrics->count; i++)
        kp_write_optional(writer, metrics->items[i].name, metrics->items[i].unit);
    kp_write_object_end(writer);
}

kp_status kp_metrics_read(kp_metrics *out, kp_arena *arena, const kp_json *values,
                          const kp_json *units, kp_error *err)
{
    *out = (kp_metrics){0};
    if (kp_json_count(values) > MAX_METRICS || kp_json_count(units) > MAX_METRICS)
        return kp_fail(err, KP_TOO_LARGE, "there are more than %d metrics", MAX_METRICS);
    KP_JSON_EACH (member, values) {
        double value;
        if (kp_json_as_number(&value, member))
            kp_metrics_set(out, arena, kp_json_name(member), value);
        else if (kp_json_first(member) || kp_json_as_text(arena, member))
            return kp_fail(err, KP_INVALID, "the metric \"%s\" must be a number",
                           kp_json_name(member));
    }
    KP_JSON_EACH (member, units) {
        kp_metric *metric = kp_metrics_find(out, kp_json_name(member));
        if (metric && !(metric->unit = kp_strdup(arena, kp_json_as_string(member))))
            return kp_fail(err, KP_INVALID, "the unit of the metric \"%s\" must be a string",
                           metric->name);
    }
    return KP_OK;
}
