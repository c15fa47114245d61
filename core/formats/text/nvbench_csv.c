#include "core/formats/nvbench_names.h"
#include "core/formats/reader.h"
#include "core/formats/text/formats.h"
#include "core/formats/text/nvbench_table.h"

#include <math.h>
#include <string.h>

#define BATCH_HEADER "Batch GPU (sec)"

typedef struct {
    kp_reader in;
    kp_csv_table table;
    const bool *is_axis;
    kp_map devices;
    kp_buf device_names;
} csv_reader;

static const char *axis_text(const csv_reader *csv, size_t column, const char *cell)
{
    double number;
    return csv->table.is_float[column] && kp_parse_number(&number, cell)
               ? kp_sprintf(csv->in.arena, "%.5g", number)
               : cell;
}

/* "copy [Device=0 T=U8 Elements=2^20]", as the JSON has it. */
static kp_status read_name(kp_result *result, csv_reader *csv, const kp_csv_row *row)
{
    kp_arena *arena = csv->in.arena;
    const kp_strings *headers = &csv->table.headers;
    kp_buf state = {.arena = arena};
    for (size_t column = KP_CSV_DEVICE; column < headers->count; column++) {
        if (!*row->cells[column] || !(column == KP_CSV_DEVICE || csv->is_axis[column]))
            continue;
        const char *shown = axis_text(csv, column, row->cells[column]);
        if (kp_ends_with(headers->items[column], " (pow2)") && column + 1 < headers->count)
            column++;
        kp_buf_printf(&state, "%s%s=%s", state.size ? " " : "", headers->items[column], shown);
        KP_TRY(kp_row_set_param(result, arena, headers->items[column], row->cells[column],
                                csv->in.err));
    }
    result->group = row->cells[KP_CSV_BENCHMARK];
    result->id.name = state.size ? kp_sprintf(arena, "%s [%s]", result->group, kp_buf_text(&state))
                                 : result->group;
    return KP_OK;
}

static void read_metrics(kp_result *result, csv_reader *csv, const kp_csv_row *row)
{
    static const struct {
        const char *header, *metric;
        double scale;
    } metrics[] = {
        {"GlobalMem BW (bytes/sec)", "bytes_per_second", 1},
        {"Elem/s (elem/sec)", "items_per_second", 1},
        {"BWUtil", "bandwidth_utilization", 1},
        {"BWPeak", "bandwidth_utilization", 1},
        {"CPU Time (sec)", "cpu_time_ns", 1e9},
        {BATCH_HEADER, KP_BATCH_TIME_NS, 1e9},
    };
    size_t column;
    for (size_t i = 0; i < KP_COUNT(metrics); i++)
        kp_reader_metric(&csv->in, result, kp_str_of(metrics[i].metric),
                         metrics[i].scale *
                             kp_csv_number(&column, &csv->table, row, metrics[i].header));
    kp_reader_metric(
        &csv->in, result, kp_str_of("bytes"),
        round(kp_metrics_get(&result->metrics, "bytes_per_second") * result->figures.value / 1e9));
    kp_row_derive_work(result, csv->in.arena, result->figures.value);
}

/* The column of the row's time, or 0. */
static size_t time_column(const kp_csv_table *table, const kp_csv_row *row)
{
    size_t column;
    if (isnan(kp_csv_number(&column, table, row, "GPU Time (sec)")))
        kp_csv_number(&column, table, row, "CPU Time (sec)");
    return column;
}

/* The column of the time in a benchmark's states. Their batch time counts if they have no other. */
static size_t usual_column(const kp_csv_table *table, const kp_csv_row *states, size_t count)
{
    size_t column = 0;
    for (size_t i = 0; i < count && !column; i++)
        column = time_column(table, &states[i]);
    for (size_t i = 0; i < count && !column; i++)
        kp_csv_number(&column, table, &states[i], BATCH_HEADER);
    return column;
}

static double number_under(const kp_csv_table *table, const kp_csv_row *row, size_t column,
                           const char *header)
{
    double number;
    return column < table->headers.count && kp_equal(table->headers.items[column], header) &&
                   kp_parse_number(&number, row->cells[column])
               ? number
               : NAN;
}

/* "Samples" and "Noise" head several columns: a time's own stand before and after it. */
static void read_time(kp_result *result, const kp_csv_table *table, const kp_csv_row *row,
                      size_t column)
{
    double mean = 1e9 * number_under(table, row, column, table->headers.items[column]), count = NAN;
    for (size_t before = column; isnan(count) && before-- > 0;)
        count = number_under(table, row, before, "Samples");
    kp_row_set_summary(
        result,
        (kp_summary){NAN, mean, mean * number_under(table, row, column + 1, "Noise"), count});
}

static kp_status check_times(csv_reader *csv, const kp_csv_row *row)
{
    for (size_t column = 0; column < csv->table.headers.count; column++) {
        const char *header = csv->table.headers.items[column], *cell = row->cells[column];
        double seconds;
        if (!*cell || !(kp_equal(header, "GPU Time (sec)") || kp_equal(header, "CPU Time (sec)")))
            continue;
        if (!kp_parse_number(&seconds, cell) && !strstr(cell, "nan") && !strstr(cell, "inf"))
            return kp_refuse(&csv->in, "%s is \"%.50s\", which is no number", header, cell);
    }
    return KP_OK;
}

/* `usual` is the time's column in the benchmark's other states, for one that has none. */
static kp_status read_state(csv_reader *csv, const kp_csv_row *row, size_t usual)
{
    const kp_csv_table *table = &csv->table;
    kp_result result = kp_result_named("");
    csv->in.number = row->line;
    KP_TRY(check_times(csv, row));
    KP_TRY(read_name(&result, csv, row));
    size_t own = time_column(table, row), column = own ? own : usual;
    bool on_gpu = column ? !kp_after(table->headers.items[column], "CPU")
                         : *row->cells[KP_CSV_DEVICE] != '\0';
    result.id.instrument = on_gpu ? KP_GPU_TIME : KP_WALL_TIME;
    if (kp_equal(table->headers.items[column], BATCH_HEADER)) {
        result.id.instrument = KP_GPU_BATCH_TIME;
        kp_csv_number(&own, table, row, BATCH_HEADER);
    }
    result.device = on_gpu ? "gpu" : "cpu";
    const char *device = row->cells[KP_CSV_DEVICE_NAME];
    if (*device && !kp_map_get(&csv->devices, device)) {
        kp_buf_printf(&csv->device_names, "%s%s", csv->devices.count ? " + " : "", device);
        kp_map_put(&csv->devices, csv->in.arena, device, csv);
    }
    if (kp_equal(row->cells[table->skipped_column], "Yes"))
        return kp_reader_keep_ended(&csv->in, result, KP_RESULT_SKIPPED,
                                    "the CSV does not say why, and it may have been an exception");
    if (!own)
        return kp_reader_keep_ended(&csv->in, result, KP_RESULT_FAILED, KP_NO_TIME);
    read_time(&result, table, row, own);
    read_metrics(&result, csv, row);
    return kp_reader_keep(&csv->in, &result);
}

static kp_status end_table(csv_reader *csv)
{
    const kp_csv_table *table = &csv->table;
    const kp_csv_row *rows = table->rows.items;
    size_t line = csv->in.number, first = csv->in.out->benchmarks.count;
    if (table->headers.count && !table->rows.count)
        return kp_refuse(&csv->in, "the table is cut short before its first row");
    kp_csv_restore_numbers(&csv->table, csv->in.arena);
    csv->is_axis = kp_csv_axes(csv->in.arena, table);
    for (size_t i = 0, end = 0; i < table->rows.count;) {
        const char *benchmark = rows[i].cells[KP_CSV_BENCHMARK];
        while (end < table->rows.count && kp_equal(rows[end].cells[KP_CSV_BENCHMARK], benchmark))
            end++;
        size_t usual = usual_column(table, &rows[i], end - i);
        for (; i < end; i++)
            KP_TRY(read_state(csv, &rows[i], usual));
    }
    kp_nvbench_name_states(csv->in.out, csv->in.arena, first);
    csv->in.number = line;
    return KP_OK;
}

static kp_status read_csv(kp_results *out, kp_arena *arena, const kp_source *source, kp_error *err)
{
    csv_reader csv = {.in = kp_reader_of(out, arena, source, err),
                      .device_names = {.arena = arena}};
    while (kp_reader_next(&csv.in)) {
        if (kp_csv_is_header(csv.in.line)) {
            KP_TRY(end_table(&csv));
            KP_TRY(kp_csv_start(&csv.table, &csv.in));
        } else if (csv.table.separator && csv.in.line.size) {
            KP_TRY(kp_csv_add_line(&csv.table, &csv.in));
        }
    }
    if (!csv.table.separator)
        return kp_fail(err, KP_INVALID, "no line starts with Benchmark,Device,Device Name");
    KP_TRY(end_table(&csv));
    kp_reader_describe(&csv.in, "gpu.name", kp_buf_str(&csv.device_names));
    return KP_OK;
}

static bool detect(const kp_source *source)
{
    return kp_any_line(source, kp_csv_is_header);
}

const kp_format kp_nvbench_csv_format = {"nvbench-csv", detect, .read = read_csv};
