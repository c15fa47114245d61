/* Bencher Metric Format: {"benchmark": {"measure": {"value": 1}}}. */
#include "core/formats/json_formats.h"
#include "core/formats/reader.h"

#include <math.h>
#include <strings.h>

/* The file has no units. These are those of Bencher's own measures, with the times first. */
static const struct measure {
    const char *slug, *name, *unit;
    double scale;
} known[] = {
    {"latency", "Latency", KP_NS, 1},
    {"build-time", "Build Time", KP_NS, 1e9},
    {"throughput", "Throughput", "ops/s", 1},
    {"file-size", "File Size", "bytes", 1},
};

static struct measure measure_named(const char *key)
{
    for (size_t i = 0; i < KP_COUNT(known); i++)
        if (strcasecmp(key, known[i].slug) == 0 || strcasecmp(key, known[i].name) == 0)
            return known[i];
    return (struct measure){key, key, key, 1};
}

/* The latency, else another time, else the first. */
static const kp_json *main_measure(const kp_json *measures)
{
    const kp_json *chosen = kp_json_first(measures);
    KP_JSON_EACH (member, measures) {
        struct measure measure = measure_named(kp_json_name(member));
        if (kp_equal(measure.slug, "latency"))
            return member;
        if (kp_equal(measure.unit, KP_NS))
            chosen = member;
    }
    return chosen;
}

static kp_status read_row(kp_results *out, kp_arena *arena, const kp_json *measures, kp_error *err)
{
    if (!kp_json_is_object(measures) || !kp_json_first(measures))
        return kp_fail(err, KP_INVALID, "expected an object of measures");
    kp_result *row;
    KP_TRY(kp_row_add(&row, out, arena, kp_json_name(measures), err));
    const kp_json *chosen = main_measure(measures);
    KP_JSON_EACH (member, measures) {
        const char *key = kp_json_name(member);
        kp_fields fields = kp_fields_of(member, err);
        double value = kp_field_number(&fields, "value", NAN);
        if (fields.status != KP_OK)
            return kp_context(err, fields.status, "measure \"%.200s\"", key);
        struct measure measure = measure_named(key);
        if (member != chosen) {
            KP_TRY(kp_row_set_metric(row, arena, key, value, err));
            kp_metric *metric = kp_metrics_find(&row->metrics, key);
            if (metric && measure.unit != key)
                metric->unit = measure.scale == 1 ? measure.unit : "s";
            continue;
        }
        row->figures.value = measure.scale * value;
        row->figures.unit = measure.unit;
        kp_result_set_direction(row, KP_DIRECTION_UNKNOWN);
        row->figures.statistic = "value";
    }
    return KP_OK;
}

static kp_status read_file(kp_results *out, kp_arena *arena, const kp_source *source, kp_error *err)
{
    KP_TRY(kp_fields_of(source->json, err).status);
    size_t number = 0;
    KP_JSON_EACH (item, source->json)
        KP_TRY(kp_row_blame(read_row(out, arena, item, err), ++number, kp_json_name(item), err));
    kp_rows_name_apart(out, arena, 0);
    return KP_OK;
}

static bool detect(const kp_source *source)
{
    const kp_json *measures = kp_json_first(source->json);
    if (!kp_json_is_object(source->json) || !kp_json_is_object(measures))
        return false;
    KP_JSON_EACH (member, kp_json_first(measures)) /* The value may be null. */
        if (kp_equal(kp_json_name(member), "value"))
            return true;
    return false;
}

const kp_format kp_bencher_format = {"bencher", detect, .read = read_file};
