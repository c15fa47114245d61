#include "core/formats/format.h"

#include "core/formats/catch2.h"
#include "core/formats/embedded_json.h"
#include "core/formats/json_formats.h"
#include "core/formats/native.h"
#include "core/formats/plain_text.h"
#include "core/formats/reader.h"
#include "core/formats/table/formats.h"
#include "core/formats/text/formats.h"
#include "core/stats/summary.h"

#include <float.h>
#include <math.h>
#include <string.h>

const kp_format *const kp_formats[] = {
    &kp_native_format,
    &kp_nvbench_format,
    &kp_pytest_benchmark_format,
    &kp_pytest_codspeed_format,
    &kp_google_benchmark_format,
    &kp_hyperfine_format,
    &kp_asv_format,
    &kp_benchmarktools_format,
    &kp_llama_bench_format,
    &kp_action_format,
    &kp_action_smaller_format,
    &kp_action_bigger_format,
    &kp_bencher_format, /* Its mark is the weakest. */
    &kp_catch2_format,  /* It holds what its tests printed, which may look like those below. */
    &kp_nvbench_csv_format,
    &kp_pytest_console_format,
    &kp_google_console_format,
    &kp_timeit_format,
    &kp_cargo_format,
    &kp_criterion_format,
    &kp_go_format,
    NULL,
};

enum { MOST_JSON_LOG_LINES = 100000 };

/* Tools hide failures as zeros and absences. */
static kp_status check_row(kp_result *row, kp_error *err)
{
    if (!*row->id.name)
        return kp_fail(err, KP_INVALID, "it has no name");
    KP_TRY(kp_check_count(strlen(row->id.name), KP_MOST_NAME_BYTES, "bytes in a name", err));
    KP_TRY(kp_check_count(row->params.count, KP_MOST_PARAMS, "parameters", err));
    KP_TRY(kp_check_count(row->metrics.count, KP_MOST_METRICS, "metrics", err));
    if (row->status != KP_RESULT_OK) {
        kp_result_end(row, row->status,
                      row->reason && *row->reason ? row->reason : "no reason was given");
        return KP_OK;
    }
    if (!row->figures.statistic && row->figures.samples.count)
        row->figures.value = kp_median(row->figures.samples.items, row->figures.samples.count);
    double least = row->figures.value, largest = fabs(row->figures.value);
    for (size_t i = 0; i < row->figures.samples.count; i++) {
        least = fmin(least, row->figures.samples.items[i]);
        largest = fmax(largest, fabs(row->figures.samples.items[i]));
    }
    if (largest > FLT_MAX) /* Samples are stored as float32. */
        return kp_fail(err, KP_INVALID, "a figure is beyond 3e38");
    if (kp_result_is_time(row) && row->figures.low < 0)
        row->figures.low = 0;
    /* A coarse clock can give a sample of zero, and a table with few digits a value. */
    bool has_time =
        row->figures.value > 0 || (row->figures.value == 0 && row->figures.resolution > 0);
    if (kp_result_is_time(row) && !(has_time && least >= 0))
        kp_result_end(row, KP_RESULT_FAILED, KP_NO_TIME);
    else if (isnan(row->figures.value))
        kp_result_end(row, KP_RESULT_FAILED, "the tool gave no value");
    return KP_OK;
}

static kp_status add_repeat(kp_result *first, kp_arena *arena, const kp_result *repeat,
                            kp_error *err)
{
    if (repeat->status > first->status) /* A failure must not hide behind a good repeat. */
        kp_result_end(first, repeat->status, repeat->reason);
    if (first->status != KP_RESULT_OK)
        return KP_OK;
    if (!kp_equal(first->figures.unit, repeat->figures.unit) ||
        first->figures.better != repeat->figures.better)
        return kp_fail(err, KP_INVALID, "\"%s\" is repeated with another unit or direction",
                       first->id.name);
    if (first->figures.samples.count == 0)
        *KP_PUSH(arena, &first->figures.samples) = first->figures.value;
    if (repeat->figures.samples.count == 0)
        *KP_PUSH(arena, &first->figures.samples) = repeat->figures.value;
    for (size_t i = 0; i < repeat->figures.samples.count; i++)
        *KP_PUSH(arena, &first->figures.samples) = repeat->figures.samples.items[i];
    first->figures.statistic = NULL; /* Marks the value as out of date. */
    return KP_OK;
}

static kp_status merge_repeats(kp_results *results, kp_arena *arena, kp_error *err)
{
    kp_result *rows = results->benchmarks.items;
    kp_id_map seen = {0};
    kp_map_reserve(&seen.table, arena, results->benchmarks.count);
    size_t kept = 0;
    for (size_t i = 0; i < results->benchmarks.count; i++) {
        KP_TRY(kp_row_blame(check_row(&rows[i], err), i + 1, rows[i].id.name, err));
        kp_benchmark_id id = rows[i].id;
        kp_result *first = kp_id_map_get(&seen, id);
        if (first) {
            KP_TRY(add_repeat(first, arena, &rows[i], err));
            continue;
        }
        rows[kept] = rows[i];
        kp_id_map_put(&seen, arena, id, &rows[kept++]);
    }
    results->benchmarks.count = kept;
    for (size_t i = 0; i < kept; i++) {
        if (!rows[i].figures.statistic) {
            KP_TRY(check_row(&rows[i], err)); /* Takes the median, which may be zero. */
            rows[i].figures.statistic = "median";
        }
        kp_result_summarise(&rows[i]);
    }
    return KP_OK;
}

/* The first format that knows the source, among all or only `wanted`. */
static const kp_format *detect(const kp_source *source, const kp_format *wanted)
{
    for (const kp_format *const *format = kp_formats; *format; format++)
        if ((!wanted || *format == wanted) && (*format)->detect(source))
            return *format;
    return NULL;
}

static const char *after_blanks(const char *text)
{
    return text + strspn(text, " \t\n");
}

/* Sets `source->json` to the JSON that starts a line and is a result, else to the first of any. */
static kp_status find_json(const kp_format **out, kp_source *source, kp_arena *arena,
                           const kp_format *wanted, kp_error *err)
{
    const char *text = source->text.data;
    size_t count = 0;
    for (const char *at = text; (at = kp_next_json(at));) {
        KP_TRY(kp_check_count(++count, MOST_JSON_LOG_LINES, "separate pieces of JSON", err));
        size_t start = (size_t)(at - text), end = start;
        kp_arena *own = kp_arena_nested(arena);
        kp_source piece = {.text = kp_str_of("")};
        KP_TRY(kp_json_parse_within(&piece.json, &end, own, source->text, err));
        const kp_format *format = detect(&piece, wanted);
        if (format && *out)
            return kp_fail(err, KP_INVALID,
                           "line %zu: a second result starts here; give each its own file",
                           kp_line_at(source->text, start));
        if (format || !source->json)
            source->json = piece.json;
        else
            kp_arena_free(own);
        *out = format ? format : *out;
        if (format && format->reads_table)
            break;
        at = text + end;
    }
    return KP_OK;
}

static kp_status fail_unknown(kp_str text, kp_arena *arena, kp_error *err)
{
    const char *start = after_blanks(text.data), *at = start;
    kp_buf quote = {.arena = arena};
    while (*at && (quote.size < 60 || (*at & 0xc0) == 0x80)) {
        const char *next = after_blanks(at);
        if (*next)
            kp_buf_append(&quote, (kp_str){next == at ? at : " ", 1});
        at = next == at ? at + 1 : next;
    }
    const char *way_in = ". To read a table, name its columns with --name-column, --value-column "
                         "and --unit, or with a suite's \"columns\"";
    return kp_fail(err, KP_INVALID, "the file is in no known format; line %zu starts \"%s%s\"%s",
                   kp_line_at(text, (size_t)(start - text.data)),
                   kp_printable(arena, kp_buf_str(&quote), false), *at ? "..." : "",
                   strpbrk(start, ",;\t") ? way_in : "");
}

static kp_status choose_format(const kp_format **out, kp_source *source, kp_arena *arena,
                               const kp_format *wanted, kp_error *err)
{
    const char *start = after_blanks(source->text.data);
    *out = NULL;
    kp_status status = find_json(out, source, arena, wanted, err);
    /* In a tool's console output, broken JSON is something that a benchmark printed. */
    if (!*out && (status == KP_OK || kp_next_json(start) != start)) {
        source->text = kp_plain_spaces(arena, source->text);
        *out = detect(&(kp_source){.text = source->text}, wanted);
        status = *out ? KP_OK : status;
    }
    KP_TRY(status);
    *out = *out ? *out : wanted;
    return *out ? KP_OK : fail_unknown(source->text, arena, err);
}

/* Adds the list of formats to the error. */
static kp_status name_the_formats(kp_arena *arena, kp_error *err)
{
    kp_buf text = {.arena = arena};
    kp_buf_printf(&text, "%s. The known formats are ", err->message);
    for (const kp_format *const *format = kp_formats; *format; format++)
        kp_buf_printf(&text, "%s%s", format == kp_formats ? "" : ", ", (*format)->name);
    return kp_fail(err, KP_INVALID, "%s", kp_buf_text(&text));
}

kp_status kp_results_parse(kp_results *out, kp_arena *arena, kp_str bytes, kp_read_options options,
                           kp_error *err)
{
    *out = (kp_results){0};
    const kp_format *const *wanted = kp_formats, *format = NULL;
    while (*wanted && !kp_equal((*wanted)->name, options.format))
        wanted++;
    kp_source source = {.side_files = options.side_files, .writer_died = options.writer_died};
    kp_status status = kp_check_count(bytes.size, KP_RESULT_FILE_LIMIT_BYTES, "bytes", err);
    if (options.format && !*wanted)
        status = kp_fail(err, KP_INVALID, "there is no format \"%.100s\"", options.format);
    if (status == KP_OK)
        status = kp_plain_text(&source.text, arena, bytes, options.terminated, err);
    if (status == KP_OK && !*after_blanks(source.text.data))
        status = kp_fail(err, KP_INVALID, "the file is empty");
    if (status == KP_OK && !options.columns)
        status = choose_format(&format, &source, arena, *wanted, err);
    if (status != KP_OK)
        return status == KP_INVALID && !options.columns ? name_the_formats(arena, err) : status;

    KP_TRY(format ? format->read(out, arena, &source, err)
                  : kp_mapped_table_read(out, arena, &source, options.columns, err));
    KP_TRY(kp_check_count(out->benchmarks.count, KP_MOST_ROWS, "rows", err));
    KP_TRY(
        kp_check_count(out->environment.count, KP_MOST_ENVIRONMENT_KEYS, "environment keys", err));
    for (size_t i = 0; i < options.gated_metrics.count; i++)
        KP_TRY(kp_rows_from_metric(out, arena, options.gated_metrics.items[i], err));
    for (size_t i = 0; options.better && i < out->benchmarks.count; i++)
        if (out->benchmarks.items[i].figures.better == KP_DIRECTION_UNKNOWN)
            kp_result_set_direction(&out->benchmarks.items[i], options.better);
    return merge_repeats(out, arena, err);
}
