/* One of airspeed velocity's result files, in version 1 or 2. */
#include "core/formats/json_formats.h"
#include "core/formats/reader.h"
#include "core/formats/text/reader.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

/* What a benchmark has. All but PARAMS have an item for each combination of its parameters. */
enum { RESULT, PARAMS, SAMPLES, LOW, HIGH, NUMBER, STATS, PARTS };
static const char *const part_names[] = {
    "result", "params", "samples", "stats_ci_99_a", "stats_ci_99_b", "stats_number", "stats", NULL};

/* One parameter, as a wheel of a counter. */
typedef struct {
    const kp_json *first, *now;
} wheel;

typedef struct {
    const char *name;
    const kp_json *parts[PARTS]; /* Once reading has begun, the present combination's items. */
    KP_LIST(wheel) wheels;
} benchmark;

/* Version 2 has a list in the order of `columns`, and version 1 an object or the bare result. */
static void take_apart(benchmark *out, const kp_json *entry, const kp_json *columns)
{
    if (!columns && !kp_json_is_object(entry)) {
        out->parts[RESULT] = entry;
        return;
    }
    const kp_json *column = kp_json_first(columns);
    KP_JSON_EACH (item, entry) {
        const char *name = columns ? kp_json_as_string(column) : kp_json_name(item);
        int part = name ? kp_word_index(name, part_names) : -1;
        if (part >= 0)
            out->parts[part] = item;
        column = kp_json_next(column);
    }
}

/* asv goes by the start of a function's name, as in time_sum or TimeSum. */
static bool is_kind(const char *name, const char *prefix, const char *camel_prefix)
{
    const char *dot = strrchr(name, '.'), *function = dot ? dot + 1 : name;
    const char *rest = kp_after(function, camel_prefix);
    return kp_after(function, prefix) || (rest && (isupper((unsigned char)*rest) || *rest == '_'));
}

/* The units are in another file. A benchmark can rename itself, but only a time has statistics. */
static const char *unit_of(const char *name, bool has_statistics)
{
    if (is_kind(name, "mem_", "Mem") || is_kind(name, "peakmem_", "PeakMem"))
        return "bytes";
    bool is_time = is_kind(name, "time_", "Time") || is_kind(name, "timeraw_", "Timeraw") ||
                   (has_statistics && !is_kind(name, "track_", "Track"));
    return is_time ? KP_NS : "unit";
}

/* A parameter is Python's repr, which may hold an address that is new in each process. */
static const char *parameter_text(kp_arena *arena, const kp_json *value)
{
    const char *text = kp_json_as_string(value), *mark = " at 0x";
    kp_buf kept = {.arena = arena};
    text = text ? text : kp_json_text(arena, value);
    for (const char *at; (at = strstr(text, mark));) {
        const char *end = at + strlen(mark) + strspn(at + strlen(mark), "0123456789abcdefABCDEF");
        kp_buf_append(&kept, (kp_str){text, (size_t)((*end == '>' ? at : end) - text)});
        text = end;
    }
    return kept.size ? kp_sprintf(arena, "%s%s", kp_buf_text(&kept), text) : text;
}

static kp_status read_name(kp_result *result, kp_reader *in, const benchmark *bench)
{
    kp_buf name = {.arena = in->arena};
    kp_buf_puts(&name, bench->name);
    for (size_t i = 0; i < bench->wheels.count; i++) {
        const char *text = parameter_text(in->arena, bench->wheels.items[i].now);
        kp_buf_printf(&name, "%s%s%s", i ? ", " : "(", text,
                      i + 1 == bench->wheels.count ? ")" : "");
        KP_TRY(
            kp_row_set_param(result, in->arena, kp_sprintf(in->arena, "arg%zu", i), text, in->err));
    }
    result->id.name = kp_buf_text(&name);
    result->group = bench->name;
    return kp_reader_charge(in, 2 * name.capacity);
}

static double number_in(const kp_json *value)
{
    double number;
    return kp_json_as_number(&number, value) ? number : NAN;
}

static kp_status read_combination(kp_reader *in, const benchmark *bench)
{
    const kp_json *const *parts = bench->parts,
                         *interval = kp_json_first(kp_json_at(parts[STATS], "ci_99"));
    kp_result result = kp_result_named("");
    KP_TRY(read_name(&result, in, bench));
    double value = number_in(parts[RESULT]), low = number_in(interval ? interval : parts[LOW]);
    double high = number_in(interval ? kp_json_next(interval) : parts[HIGH]);
    double batch = number_in(parts[STATS] ? kp_json_at(parts[STATS], "number") : parts[NUMBER]);
    bool has_statistics = !isnan(low) || !isnan(batch);
    result.figures.unit = unit_of(bench->name, has_statistics);
    kp_result_set_direction(&result, KP_DIRECTION_UNKNOWN);
    if (kp_json_is_nan(parts[RESULT]))
        return kp_reader_keep_ended(in, result, KP_RESULT_SKIPPED, "asv skipped it");
    if (isnan(value))
        return kp_reader_keep_ended(in, result, KP_RESULT_FAILED,
                                    "asv recorded no result; its log says why");

    double scale = kp_result_is_time(&result) ? 1e9 : 1;
    result.figures.value = scale * value;
    result.figures.statistic = has_statistics ? "median" : "result";
    result.figures.batch = (int64_t)fmin(fmax(batch, 0), 1e15);
    if (low < high) { /* They have fewer digits than the value. */
        result.figures.low = scale * fmin(low, value);
        result.figures.high = scale * fmax(high, value);
    }
    if (kp_result_is_time(&result))
        kp_row_set_seconds(&result, in->arena, parts[SAMPLES]);
    return kp_reader_keep(in, &result);
}

/* The last parameter turns fastest. */
static void advance(benchmark *bench, const bool is_list[PARTS])
{
    for (int part = 0; part < PARTS; part++)
        if (is_list[part])
            bench->parts[part] = kp_json_next(bench->parts[part]);
    for (size_t i = bench->wheels.count; i-- > 0;) {
        wheel *turned = &bench->wheels.items[i];
        if ((turned->now = kp_json_next(turned->now)))
            return;
        turned->now = turned->first;
    }
}

static kp_status read_benchmark(kp_reader *in, const kp_json *entry, const kp_json *columns)
{
    benchmark bench = {.name = kp_json_name(entry)};
    if (columns && !kp_json_is_array(entry))
        return kp_fail(in->err, KP_INVALID, "expected a list in the order of \"result_columns\"");
    take_apart(&bench, entry, columns);
    size_t combinations = 1;
    KP_JSON_EACH (values, bench.parts[PARAMS]) {
        if (!kp_json_is_array(values))
            return kp_fail(in->err, KP_INVALID, "\"params\" must be a list of lists");
        *KP_PUSH(in->arena, &bench.wheels) = (wheel){kp_json_first(values), kp_json_first(values)};
        combinations *= kp_json_count(values);
        KP_TRY(kp_check_count(combinations, KP_MOST_ROWS, "rows", in->err));
    }
    /* One null stands for all of them. */
    const kp_json *results = bench.parts[RESULT];
    size_t count = kp_json_is_array(results)   ? kp_json_count(results)
                   : isnan(number_in(results)) ? combinations
                                               : 1;
    if (count != combinations)
        return kp_fail(in->err, KP_INVALID, "it has %zu results for %zu combinations of parameters",
                       count, combinations);
    bool is_list[PARTS];
    for (int part = 0; part < PARTS; part++) {
        is_list[part] = kp_json_is_array(bench.parts[part]);
        if (is_list[part])
            bench.parts[part] = kp_json_first(bench.parts[part]);
        else if (part != RESULT && combinations > 1)
            bench.parts[part] = NULL;
    }
    for (; combinations > 0; combinations--, advance(&bench, is_list))
        KP_TRY(read_combination(in, &bench));
    return KP_OK;
}

static kp_status read_environment(kp_properties *environment, kp_arena *arena, const kp_json *root,
                                  kp_error *err)
{
    static const kp_fact facts[] = {
        {"gpu.name", "params.gpu"},
        {"cpu.model", "params.cpu"},
        {"cpu.architecture", "params.arch"},
        {"cpu.cores", "params.num_cpu"},
        {"os.system", "params.os"},
        {"host.name", "params.machine"},
        {"lib.python", "python"},
        {"build.commit", "commit_hash"},
        {NULL, NULL},
    };
    kp_environment_copy(environment, arena, root, facts);
    const kp_json *requirements = kp_json_at(root, "requirements");
    KP_JSON_EACH (member, kp_json_is_object(requirements) ? requirements : NULL) {
        const char *version = kp_json_as_string(member);
        if (version && *version)
            KP_TRY(kp_environment_set(environment, arena,
                                      kp_sprintf(arena, "lib.%s", kp_json_name(member)), version,
                                      err));
    }
    return KP_OK;
}

static kp_status read_file(kp_results *out, kp_arena *arena, const kp_source *source, kp_error *err)
{
    kp_fields fields = kp_fields_of(source->json, err);
    int64_t version = kp_field_int(&fields, "version", 1);
    if (version != 1 && version != 2)
        kp_fields_fail(&fields, "only versions 1 and 2 of asv's results can be read");
    const kp_json *columns = version == 2 ? kp_required_array(&fields, "result_columns") : NULL;
    const kp_json *entries = kp_field_object(&fields, "results");
    if (!entries)
        kp_fields_fail(&fields, "\"results\" is required");
    KP_TRY(fields.status);
    kp_reader in = kp_reader_of(out, arena, source, err);
    size_t number = 0;
    KP_JSON_EACH (entry, entries)
        KP_TRY(
            kp_row_blame(read_benchmark(&in, entry, columns), ++number, kp_json_name(entry), err));
    kp_rows_name_apart(out, arena, 0);
    return read_environment(&out->environment, arena, source->json, err);
}

static bool detect(const kp_source *source)
{
    return kp_string_at(source->json, "commit_hash") &&
           kp_json_is_object(kp_json_at(source->json, "results"));
}

const kp_format kp_asv_format = {"asv", detect, .read = read_file};
