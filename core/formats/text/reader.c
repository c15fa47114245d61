#include "core/formats/text/reader.h"

#include "core/formats/reader.h"
#include "core/formats/text/formats.h"
#include "core/stats/unpaired.h"

#include <math.h>
#include <string.h>

enum { MOST_KEPT_MB = 256, LONGEST_QUOTE = 80 };

kp_str kp_plain_spaces(kp_arena *arena, kp_str text)
{
    static const char no_break[] = "\u00a0";
    if (!kp_holds(text, no_break))
        return text;
    char *plain = KP_NEW(arena, char, text.size + 1);
    size_t size = 0;
    for (size_t at = 0; at < text.size; at++) {
        bool replaced = kp_after(text.data + at, no_break);
        plain[size++] = (char)(replaced ? ' ' : text.data[at]);
        at += replaced;
    }
    return (kp_str){plain, size};
}

kp_reader kp_reader_of(kp_results *out, kp_arena *arena, const kp_source *source, kp_error *err)
{
    return (kp_reader){.out = out, .arena = arena, .err = err, .rest = source->text};
}

bool kp_reader_next(kp_reader *reader)
{
    kp_str rest = reader->rest;
    if (rest.size == 0)
        return false;
    const char *end = memchr(rest.data, '\n', rest.size);
    reader->raw = (kp_str){rest.data, end ? (size_t)(end - rest.data) : rest.size};
    reader->line = kp_trim(reader->raw);
    reader->unended = !end;
    reader->number++;
    size_t used = reader->raw.size + !reader->unended;
    reader->rest = (kp_str){rest.data + used, rest.size - used};
    return true;
}

bool kp_any_line(const kp_source *source, bool (*is_mark)(kp_str line))
{
    for (kp_reader reader = {.rest = source->text}; kp_reader_next(&reader);)
        if (reader.line.size && is_mark(reader.line))
            return true;
    return false;
}

kp_status kp_refuse_line(kp_reader *reader, const char *what)
{
    if (reader->unended)
        return kp_refuse(reader, "the file is cut short inside %s", what);
    kp_str start = reader->line;
    start.size = start.size < LONGEST_QUOTE ? start.size : LONGEST_QUOTE;
    return kp_refuse(reader, "\"%s%s\" cannot be read as %s",
                     kp_printable(reader->arena, start, false),
                     start.size < reader->line.size ? "..." : "", what);
}

const char *kp_reader_copy(kp_reader *reader, kp_str text)
{
    return text.size ? kp_str_copy(reader->arena, text) : "";
}

void kp_reader_describe(kp_reader *reader, const char *key, kp_str value)
{
    value = kp_trim(value);
    if (value.size && reader->out->environment.count < KP_MOST_ENVIRONMENT_KEYS)
        kp_properties_set(&reader->out->environment, reader->arena, key,
                          kp_reader_copy(reader, value));
}

void kp_reader_metric(kp_reader *reader, kp_result *result, kp_str name, double value)
{
    if (name.size && isfinite(value) && result->metrics.count < KP_MOST_METRICS)
        kp_metrics_set(&result->metrics, reader->arena, kp_reader_copy(reader, name), value);
}

void kp_reader_bytes_at(kp_reader *reader, kp_result *result, kp_figure mb_per_second)
{
    if (mb_per_second.step <= 0.01 * mb_per_second.value)
        kp_reader_metric(reader, result, kp_str_of(KP_BYTES_PER_ITERATION),
                         (float)(mb_per_second.value * result->figures.value / 1e3));
}

void kp_reader_params(kp_reader *reader, kp_result *result, kp_str name, const char *mark)
{
    kp_str part, key;
    for (bool more = kp_take_until(&part, &name, "/");
         more && result->params.count + 1 < KP_MOST_PARAMS;) {
        more = kp_take_until(&part, &name, "/");
        kp_str value = more ? part : name;
        if (kp_take_until(&key, &value, mark) && key.size && !kp_starts(value, mark))
            kp_properties_set(&result->params, reader->arena, kp_reader_copy(reader, key),
                              kp_reader_copy(reader, value));
    }
}

/* Text that many results share counts each time, as each of them will be written out with it. */
static size_t bytes_of(const kp_result *result)
{
    size_t size = sizeof *result + strlen(result->id.name) + strlen(result->id.suite) +
                  (result->group ? strlen(result->group) : 0) +
                  (result->reason ? strlen(result->reason) : 0);
    for (size_t i = 0; i < result->params.count; i++)
        size += KP_FIELD_BYTES + strlen(result->params.items[i].key);
    for (size_t i = 0; i < result->metrics.count; i++)
        size += KP_FIELD_BYTES + strlen(result->metrics.items[i].name);
    return size;
}

kp_status kp_reader_place(const kp_reader *reader, kp_status status)
{
    if (status == KP_OK || reader->number == 0)
        return status;
    return kp_context(reader->err, status, "line %zu", reader->number);
}

kp_status kp_reader_charge(kp_reader *reader, size_t bytes)
{
    reader->kept_bytes += bytes;
    if (reader->kept_bytes <= (size_t)MOST_KEPT_MB << 20)
        return KP_OK;
    return kp_reader_place(reader, kp_fail(reader->err, KP_TOO_LARGE,
                                           "the results take more than %d MB", MOST_KEPT_MB));
}

kp_status kp_reader_keep(kp_reader *reader, const kp_result *result)
{
    KP_TRY(kp_reader_charge(reader, bytes_of(result)));
    kp_result *row;
    kp_status status = kp_row_add(&row, reader->out, reader->arena, result->id.name, reader->err);
    if (status != KP_OK)
        return kp_reader_place(reader, status);
    *row = *result;
    return KP_OK;
}

kp_status kp_reader_keep_ended(kp_reader *reader, kp_result result, kp_result_status status,
                               const char *reason)
{
    kp_result_end(&result, status, reason);
    return kp_reader_keep(reader, &result);
}

void kp_reader_keep_groups_apart(kp_reader *reader)
{
    kp_result *rows = reader->out->benchmarks.items;
    size_t count = reader->out->benchmarks.count;
    kp_map firsts = {0}, shared = {0};
    for (size_t i = 0; i < count; i++) {
        const kp_result *first = kp_map_get(&firsts, rows[i].id.name);
        if (!first)
            kp_map_put(&firsts, reader->arena, rows[i].id.name, &rows[i]);
        else if (!kp_equal(first->group, rows[i].group))
            kp_map_put(&shared, reader->arena, rows[i].id.name, &rows[i]);
    }
    for (size_t i = 0; i < count; i++) {
        if (rows[i].group && kp_map_get(&shared, rows[i].id.name)) {
            rows[i].id.suite = kp_sprintf(reader->arena, "%s%s%s", rows[i].group,
                                          *rows[i].id.suite ? " " : "", rows[i].id.suite);
            rows[i].group = NULL;
        }
    }
}

void kp_set_value(kp_result *result, double value, const char *statistic, double deviation,
                  double count)
{
    kp_bounded bounded = kp_bound_by_deviation(
        value, deviation, count > 0 ? (size_t)fmin(count, 1e15) : 0, !kp_equal(statistic, "mean"));
    result->figures.value = value;
    result->figures.statistic = statistic;
    result->figures.low = bounded.low;
    result->figures.high = bounded.high;
}

void kp_allow_for_rounding(kp_result *result, double step)
{
    result->figures.resolution = step;
    /* Fine digits say nothing of the noise, so they give no interval where there was none. */
    if (isnan(result->figures.low) && step <= 0.01 * fabs(result->figures.value))
        return;
    result->figures.low = fmin(result->figures.low, result->figures.value - step / 2);
    result->figures.high = fmax(result->figures.high, result->figures.value + step / 2);
}
