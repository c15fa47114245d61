#include "core/formats/json_formats.h"
#include "core/formats/reader.h"

#include <math.h>
#include <string.h>

static bool have_same_params(const kp_result *one, const kp_result *other)
{
    bool same = one->params.count == other->params.count;
    for (size_t i = 0; same && i < one->params.count; i++)
        same = kp_equal(one->params.items[i].value, other->params.items[i].value);
    return same;
}

/* The first command, with "…" for each word that the last has otherwise. */
static const char *shared_words(kp_arena *arena, const char *first, const char *last)
{
    kp_buf words = {.arena = arena};
    while (*first) {
        size_t size = strcspn(first, " "), other = strcspn(last, " ");
        bool same = size == other && memcmp(first, last, size) == 0;
        kp_buf_puts(&words, words.size ? " " : "");
        kp_buf_append(&words, same ? (kp_str){first, size} : kp_str_of("…"));
        first += size + (first[size] == ' ');
        last += other + (last[other] == ' ');
    }
    return kp_buf_text(&words);
}

/* A scan runs the typed commands in turn for each choice of values, so a result's place tells which
 * of them it is from. Each result comes with its own command as its group. */
static void group_by_typed_command(kp_results *results, kp_arena *arena)
{
    kp_result *rows = results->benchmarks.items;
    size_t count = results->benchmarks.count, typed = 1;
    while (typed < count && have_same_params(&rows[typed], &rows[0]))
        typed++;
    bool is_scan = typed < count && count % typed == 0;
    for (size_t i = 0; i < count; i++) {
        if (!is_scan)
            rows[i].group = NULL;
        else if (i < typed)
            rows[i].group = shared_words(arena, rows[i].group, rows[count - typed + i].group);
        else
            rows[i].group = rows[i % typed].group;
    }
}

/* A command need not use its parameters, so they are part of the name. */
static kp_status read_params(kp_result *row, kp_arena *arena, kp_fields *fields)
{
    KP_JSON_EACH (member, kp_field_object(fields, "parameters"))
        KP_TRY(kp_row_set_param(row, arena, kp_json_name(member), kp_json_as_text(arena, member),
                                fields->err));
    const kp_json *only = kp_json_at(fields->object, "parameter"); /* Before hyperfine 1.11. */
    KP_TRY(kp_row_set_param(row, arena, "parameter", kp_json_as_text(arena, only), fields->err));
    kp_properties_sort(&row->params);
    kp_buf name = {.arena = arena};
    kp_buf_puts(&name, row->id.name);
    for (size_t i = 0; i < row->params.count; i++)
        kp_buf_printf(&name, "%s%s=%s%s", i ? " " : " [", row->params.items[i].key,
                      row->params.items[i].value, i + 1 == row->params.count ? "]" : "");
    row->id.name = kp_buf_text(&name);
    return KP_OK;
}

/* With --ignore-failure, a command that failed is timed like any other. */
static void read_exit_codes(kp_result *row, kp_arena *arena, const kp_json *codes)
{
    KP_JSON_EACH (item, codes) {
        double code;
        bool exited = kp_json_as_number(&code, item);
        if (exited && code == 0)
            continue;
        kp_result_end(row, KP_RESULT_FAILED,
                      exited ? kp_sprintf(arena, "the command exited with status %g", code)
                             : "a signal ended the command");
        return;
    }
}

static kp_status read_metrics(kp_result *row, kp_arena *arena, const kp_json *item, kp_error *err)
{
    double peak = NAN, bytes;
    KP_JSON_EACH (run, kp_json_at(item, "memory_usage_byte"))
        if (kp_json_as_number(&bytes, run))
            peak = fmax(peak, bytes);
    KP_TRY(kp_row_set_metric(row, arena, "user_time_ns", 1e9 * kp_number_at(item, "user"), err));
    KP_TRY(
        kp_row_set_metric(row, arena, "system_time_ns", 1e9 * kp_number_at(item, "system"), err));
    return kp_row_set_metric(row, arena, "peak_memory_bytes", peak, err);
}

static kp_status read_row(kp_results *out, kp_arena *arena, kp_map *names, const kp_json *item,
                          kp_error *err)
{
    kp_fields fields = kp_fields_of(item, err);
    kp_result *row;
    KP_TRY(kp_row_add(&row, out, arena, kp_field_required(&fields, "command"), err));
    row->group = row->id.name;
    KP_TRY(read_params(row, arena, &fields));
    row->id.name =
        kp_name_apart(names, arena, row->id.name); /* Each may have had its own --prepare. */
    kp_row_set_seconds(row, arena, kp_field_array(&fields, "times"));
    kp_row_set_summary(row, (kp_summary){1e9 * kp_field_number(&fields, "median", NAN),
                                         1e9 * kp_field_number(&fields, "mean", NAN), NAN, NAN});
    if (isnan(row->figures.value))
        kp_fields_fail(&fields, "it has no \"median\", \"times\" or \"mean\"");
    read_exit_codes(row, arena, kp_field_array(&fields, "exit_codes"));
    KP_TRY(fields.status);
    return read_metrics(row, arena, item, err);
}

static kp_status read_file(kp_results *out, kp_arena *arena, const kp_source *source, kp_error *err)
{
    kp_fields fields = kp_fields_of(source->json, err);
    const kp_json *items = kp_required_array(&fields, "results");
    KP_TRY(fields.status);
    kp_map names = {0};
    size_t number = 0;
    KP_JSON_EACH (item, items)
        KP_TRY(kp_row_blame(read_row(out, arena, &names, item, err), ++number,
                            kp_string_at(item, "command"), err));
    group_by_typed_command(out, arena);
    return KP_OK;
}

static bool detect(const kp_source *source)
{
    return kp_string_at(kp_json_first(kp_json_at(source->json, "results")), "command");
}

const kp_format kp_hyperfine_format = {"hyperfine", detect, .read = read_file};
