#include "core/formats/json_formats.h"
#include "core/formats/reader.h"

#include <math.h>
#include <string.h>

/* A benchmark, which the file spreads over a row for each repetition and each aggregate. */
typedef struct {
    size_t row, namesakes;
    long long family, instance;
    kp_summary summary; /* From the aggregates. */
} benchmark;

typedef struct {
    kp_results *out;
    kp_arena *arena;
    kp_map by_name, namesakes;
    kp_map untyped_names;  /* Of the rows without "run_type", which came in 2018. */
    benchmark *benchmarks; /* One for each of out's rows. */
} reading;

static bool is_integer(const char *text)
{
    text += *text == '-';
    return *text && !text[strspn(text, "0123456789")];
}

kp_status kp_google_benchmark_split_name(kp_result *row, kp_arena *arena, kp_error *err)
{
    static const char *const settings[] = {"min_time", "min_warmup_time", "iterations", "repeats",
                                           NULL};
    static const char *const clocks[] = {"real_time", "manual_time", "process_time", NULL};
    char copy[KP_MOST_NAME_BYTES + 1], *rest = copy;
    KP_TRY(kp_check_count(strlen(row->id.name), KP_MOST_NAME_BYTES, "bytes in a name", err));
    memcpy(copy, row->id.name, strlen(row->id.name) + 1);
    size_t group_size = strlen(strsep(&rest, "/")), position = 0;
    bool in_group = true;
    for (char *part; (part = strsep(&rest, "/"));) {
        char *colon = strrchr(part, ':');
        if (colon && colon > part && colon[-1] != ':') {
            *colon = '\0';
            if (kp_word_index(part, settings) < 0)
                KP_TRY(kp_row_set_param(row, arena, part, colon + 1, err));
        } else if (is_integer(part)) {
            KP_TRY(kp_row_set_param(row, arena, kp_sprintf(arena, "arg%zu", position), part, err));
        } else if (in_group && kp_word_index(part, clocks) < 0) {
            group_size += 1 + strlen(part); /* A fixture's method, or a captured case. */
            continue;
        }
        in_group = false;
        position++;
    }
    row->group = kp_str_copy(arena, (kp_str){row->id.name, group_size});
    return KP_OK;
}

void kp_google_benchmark_derive_work(kp_result *row, kp_arena *arena, double real_time_ns)
{
    bool by_real_time = strstr(row->id.name, "/real_time") || strstr(row->id.name, "/manual_time");
    kp_row_derive_work(row, arena,
                       by_real_time ? real_time_ns : kp_metrics_get(&row->metrics, "cpu_time_ns"));
}

/* An old file has only the suffix to go by, and a benchmark may itself be called x_mean. */
static const char *untyped_aggregate(const char **name, reading *r)
{
    static const char *const aggregates[] = {"mean", "median", "stddev", NULL};
    const char *suffix = strrchr(*name, '_');
    if (!suffix || kp_word_index(suffix + 1, aggregates) < 0)
        return NULL;
    const char *stem = kp_str_copy(r->arena, (kp_str){*name, (size_t)(suffix - *name)});
    if (!kp_map_get(&r->untyped_names, kp_sprintf(r->arena, "%s_mean", stem)) ||
        !kp_map_get(&r->untyped_names, kp_sprintf(r->arena, "%s_stddev", stem)))
        return NULL;
    *name = stem;
    return suffix + 1;
}

static kp_status add_benchmark(benchmark **out, reading *r, const char *name, benchmark given,
                               kp_error *err)
{
    kp_result *row;
    KP_TRY(kp_row_add(&row, r->out, r->arena, name, err));
    KP_TRY(kp_google_benchmark_split_name(row, r->arena, err));
    for (benchmark *first = kp_map_get(&r->by_name, name);
         first && kp_map_get(&r->by_name, row->id.name);)
        row->id.name = kp_sprintf(r->arena, "%s #%zu", name, ++first->namesakes + 1);
    given.row = r->out->benchmarks.count - 1;
    *out = &r->benchmarks[given.row];
    **out = given;
    kp_map_put(&r->by_name, r->arena, row->id.name, *out);
    return KP_OK;
}

/* Two registrations can have one name, and then only their indexes differ. */
static kp_status find_benchmark(benchmark **out, reading *r, const char *name, kp_fields *fields)
{
    benchmark given = {.family = kp_field_int(fields, "family_index", 0),
                       .instance = kp_field_int(fields, "per_family_instance_index", 0),
                       .summary = {NAN, NAN, NAN, NAN}};
    KP_TRY(fields->status);
    if (!(*out = kp_map_get(&r->by_name, name)))
        return add_benchmark(out, r, name, given, fields->err);
    if ((*out)->family == given.family && (*out)->instance == given.instance)
        return KP_OK;
    const char *key = kp_sprintf(r->arena, "%lld %lld %s", given.family, given.instance, name);
    if (!(*out = kp_map_get(&r->namesakes, key)))
        KP_TRY(add_benchmark(out, r, name, given, fields->err));
    kp_map_put(&r->namesakes, r->arena, key, *out);
    return KP_OK;
}

/* Counters stand among the row's own fields. */
static kp_status read_metrics(kp_result *row, kp_arena *arena, const kp_json *item, double scale,
                              kp_error *err)
{
    static const char *const own[] = {"family_index",
                                      "per_family_instance_index",
                                      "repetitions",
                                      "repetition_index",
                                      "threads",
                                      "iterations",
                                      "real_time",
                                      "cpu_time",
                                      NULL};
    KP_TRY(
        kp_row_set_metric(row, arena, "cpu_time_ns", scale * kp_number_at(item, "cpu_time"), err));
    KP_JSON_EACH (member, item) {
        double value;
        if (kp_json_as_number(&value, member) && kp_word_index(kp_json_name(member), own) < 0)
            KP_TRY(kp_row_set_metric(row, arena, kp_json_name(member), value, err));
    }
    return KP_OK;
}

static void read_ending(kp_result *row, kp_fields *fields)
{
    if (kp_field_bool(fields, "error_occurred", false))
        kp_result_end(row, KP_RESULT_FAILED, kp_field_string(fields, "error_message", ""));
    else if (kp_field_bool(fields, "skipped", false) && row->status == KP_RESULT_OK)
        kp_result_end(row, KP_RESULT_SKIPPED, kp_field_string(fields, "skip_message", ""));
}

static kp_status read_figures(benchmark *into, reading *r, const char *aggregate, kp_fields *fields)
{
    kp_result *row = &r->out->benchmarks.items[into->row];
    read_ending(row, fields);
    if (row->status != KP_RESULT_OK)
        return fields->status;
    const char *unit = kp_field_string(fields, "time_unit", "ns");
    double scale = kp_ns_in(unit), time = scale * kp_field_number(fields, "real_time", NAN);
    if (scale == 0)
        kp_fields_fail(fields, "\"time_unit\" is \"%.50s\", which is no unit of time", unit);
    if (!aggregate) {
        *KP_PUSH(r->arena, &row->figures.samples) = time;
        row->figures.batch = kp_field_int(fields, "iterations", 0);
        if (!(time > 0))
            kp_result_end(row, KP_RESULT_FAILED, KP_NO_TIME);
    } else if (kp_equal(aggregate, "mean")) {
        into->summary.mean = time;
        into->summary.count = kp_field_number(fields, "repetitions", NAN);
    } else if (kp_equal(aggregate, "median")) {
        into->summary.median = time;
    } else if (kp_equal(aggregate, "stddev")) {
        into->summary.deviation = time;
    }
    KP_TRY(fields->status);
    bool is_first_repetition = !aggregate && row->figures.samples.count == 1;
    if (is_first_repetition || kp_equal(aggregate, "median") || kp_equal(aggregate, "mean"))
        KP_TRY(read_metrics(row, r->arena, fields->object, scale, fields->err));
    if (is_first_repetition)
        kp_google_benchmark_derive_work(row, r->arena, time);
    return KP_OK;
}

static kp_status read_row(reading *r, const kp_json *item, kp_error *err)
{
    kp_fields fields = kp_fields_of(item, err);
    const char *name = kp_field_required(&fields, "name"), *aggregate = NULL;
    const char *type = kp_field_string(&fields, "run_type", NULL);
    if ((kp_ends_with(name, "_BigO") || kp_ends_with(name, "_RMS")) &&
        !kp_json_at(item, "real_time") && !kp_json_at(item, "iterations"))
        return fields.status; /* A fit over a whole family. */
    if (!type)
        aggregate = untyped_aggregate(&name, r);
    else if (kp_equal(type, "aggregate"))
        aggregate = kp_field_string(&fields, "aggregate_name", "");
    benchmark *into;
    KP_TRY(find_benchmark(&into, r, kp_field_string(&fields, "run_name", name), &fields));
    return read_figures(into, r, aggregate, &fields);
}

static void finish(kp_result *row, kp_summary summary)
{
    if (row->status != KP_RESULT_OK)
        return;
    if (row->figures.samples.count) /* Each is the mean of its iterations. */
        summary = (kp_summary){NAN, row->figures.samples.items[0], NAN, NAN};
    if (row->figures.samples.count == 1)
        row->figures.samples.count = 0;
    kp_row_set_summary(row, summary);
}

/* The file does not name the processor, so its caches are the best sign of another one. */
static const char *describe_caches(kp_arena *arena, const kp_json *caches)
{
    kp_buf text = {.arena = arena};
    KP_JSON_EACH (cache, caches) {
        const char *type = kp_string_at(cache, "type");
        if (type && text.size < KP_MOST_NAME_BYTES)
            kp_buf_printf(&text, "%sL%g %.20s %g KiB", text.size ? ", " : "",
                          kp_number_at(cache, "level"), type, kp_number_at(cache, "size") / 1024);
    }
    return text.size ? kp_buf_text(&text) : NULL;
}

static kp_status read_context(kp_properties *environment, kp_arena *arena, const kp_json *context,
                              kp_error *err)
{
    static const kp_fact facts[] = {
        {"cpu.cores", "num_cpus"},
        {"cpu.scaling", "cpu_scaling_enabled"},
        {"lib.benchmark", "library_version"},
        {"lib.benchmark_build", "library_build_type"},
        {"host.name", "host_name"},
        {"host.executable", "executable"},
        {"state.cpu_mhz", "mhz_per_cpu"},
        {"state.date", "date"},
        {NULL, NULL},
    };
    kp_environment_copy(environment, arena, context, facts);
    kp_properties_set(environment, arena, "cpu.caches",
                      describe_caches(arena, kp_json_at(context, "caches")));
    kp_properties_set(environment, arena, "state.load",
                      kp_json_as_text(arena, kp_json_first(kp_json_at(context, "load_avg"))));
    /* The rest is the user's, and may be a commit's id. Only a key of our form can mismatch. */
    KP_TRY(kp_check_count(kp_json_count(context), KP_MOST_ENVIRONMENT_KEYS, "context keys", err));
    KP_JSON_EACH (member, context) {
        const char *key = kp_json_name(member);
        const kp_fact *fact = facts;
        while (fact->key && !kp_equal(fact->path, key))
            fact++;
        if (!fact->key)
            KP_TRY(kp_environment_set(environment, arena,
                                      strchr(key, '.') ? key : kp_sprintf(arena, "state.%s", key),
                                      kp_json_as_string(member), err));
    }
    return KP_OK;
}

static kp_status read_file(kp_results *out, kp_arena *arena, const kp_source *source, kp_error *err)
{
    kp_fields fields = kp_fields_of(source->json, err);
    const kp_json *context = kp_field_object(&fields, "context");
    const kp_json *items = kp_required_array(&fields, "benchmarks");
    KP_TRY(fields.status);
    KP_TRY(kp_check_count(kp_json_count(items), KP_MOST_ROWS, "rows", err));
    KP_TRY(read_context(&out->environment, arena, context, err));

    out->benchmarks.capacity = kp_json_count(items);
    out->benchmarks.items = KP_NEW(arena, kp_result, out->benchmarks.capacity);
    reading r = {out, arena, .benchmarks = KP_NEW(arena, benchmark, kp_json_count(items))};
    kp_map_reserve(&r.by_name, arena, kp_json_count(items));
    KP_JSON_EACH (item, items)
        if (!kp_json_at(item, "run_type") && kp_string_at(item, "name"))
            kp_map_put(&r.untyped_names, arena, kp_string_at(item, "name"), &r);
    size_t number = 0;
    KP_JSON_EACH (item, items)
        KP_TRY(kp_row_blame(read_row(&r, item, err), ++number, kp_string_at(item, "name"), err));
    for (size_t i = 0; i < out->benchmarks.count; i++)
        finish(&out->benchmarks.items[i], r.benchmarks[i].summary);
    return KP_OK;
}

static bool detect(const kp_source *source)
{
    const kp_json *items = kp_json_at(source->json, "benchmarks");
    return items && (kp_json_at(source->json, "context.num_cpus") ||
                     kp_json_at(kp_json_first(items), "real_time"));
}

const kp_format kp_google_benchmark_format = {"google-benchmark", detect, .read = read_file};
