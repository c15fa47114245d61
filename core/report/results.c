#include "core/report/results.h"

#include "core/formats/native.h"
#include "core/report/markdown_escape.h"
#include "core/report/wording.h"

#include <math.h>

enum { VALUE, INTERVAL, STATISTIC, SAMPLES, THROUGHPUT, NAME, COLUMNS };

typedef struct {
    const char *cells[COLUMNS];
    const char *label;  /* NULL if all rows have the same. */
    const char *reason; /* NULL if it was measured. */
} table_row;

typedef struct {
    table_row *rows; /* The headings come first. */
    size_t count;
    size_t widths[COLUMNS]; /* 0 for a column that no row uses. */
    const char *title;
} table;

static const table_row headings = {
    .cells = {"Value", "Interval", "Statistic", "Samples", "Throughput", "Benchmark"}};

static const char *throughput(kp_arena *arena, const kp_result *result)
{
    /* Tools give a rate, or the work of one iteration. */
    static const struct {
        const char *rate, *work, *unit;
    } kinds[] = {{"bytes_per_second", "bytes", "B/s"}, {"items_per_second", "items", "items/s"}};
    for (size_t i = 0; i < KP_COUNT(kinds); i++) {
        double rate = kp_metrics_get(&result->metrics, kinds[i].rate);
        if (isnan(rate) && kp_result_is_time(result) && result->figures.value > 0)
            rate = 1e9 * kp_metrics_get(&result->metrics, kinds[i].work) / result->figures.value;
        if (isfinite(rate))
            return kp_rate_text(arena, rate, kinds[i].unit);
    }
    return "";
}

static const char *printable(kp_arena *arena, const char *text)
{
    return kp_printable(arena, kp_str_of(text), false);
}

static table_row row_of(kp_arena *arena, const kp_result *result)
{
    table_row row = {{kp_result_status_names[result->status], "", "", "", "", result->id.name},
                     kp_label_text(arena, &(kp_row){.benchmark = result}),
                     result->reason};
    if (result->status != KP_RESULT_OK)
        return row;
    double margin = (result->figures.high - result->figures.low) / 2 / fabs(result->figures.value);
    row.cells[VALUE] =
        printable(arena, kp_value_text(arena, result->figures.value, result->figures.unit));
    if (isfinite(margin))
        row.cells[INTERVAL] = kp_sprintf(arena, "±%.1f%%", 100 * margin);
    row.cells[STATISTIC] = printable(arena, result->figures.statistic);
    if (result->figures.samples.count)
        row.cells[SAMPLES] = kp_sprintf(arena, "%zu", result->figures.samples.count);
    row.cells[THROUGHPUT] = throughput(arena, result);
    return row;
}

static const char *title(kp_arena *arena, const kp_results *results, const char *shared_label)
{
    size_t counts[KP_RESULT_FAILED + 1] = {0};
    for (size_t i = 0; i < results->benchmarks.count; i++)
        counts[results->benchmarks.items[i].status]++;
    kp_buf text = {.arena = arena};
    kp_buf_printf(&text, "%zu measured", counts[KP_RESULT_OK]);
    for (int status = KP_RESULT_SKIPPED; status <= KP_RESULT_FAILED; status++)
        if (counts[status])
            kp_buf_printf(&text, ", %zu %s", counts[status], kp_result_status_names[status]);
    if (shared_label)
        kp_buf_printf(&text, ": %s", shared_label);
    return kp_buf_text(&text);
}

static size_t column_width(const table *of, int column)
{
    size_t width = 0;
    for (size_t i = 1; i < of->count; i++)
        if (kp_characters(of->rows[i].cells[column]) > width)
            width = kp_characters(of->rows[i].cells[column]);
    size_t heading = kp_characters(headings.cells[column]);
    return width && heading > width ? heading : width;
}

static table table_of(kp_arena *arena, const kp_results *results)
{
    table made = {.count = results->benchmarks.count + 1};
    made.rows = KP_NEW(arena, table_row, made.count);
    made.rows[0] = headings;
    bool same_label = made.count > 1;
    for (size_t i = 1; i < made.count; i++) {
        made.rows[i] = row_of(arena, &results->benchmarks.items[i - 1]);
        same_label = same_label && kp_equal(made.rows[i].label, made.rows[1].label);
    }
    made.title = title(arena, results, same_label ? made.rows[1].label : NULL);
    for (size_t i = 1; same_label && i < made.count; i++)
        made.rows[i].label = NULL;
    for (int column = 0; column < NAME; column++)
        made.widths[column] = column_width(&made, column);
    return made;
}

static void put_text_row(kp_buf *out, const table *of, const table_row *row)
{
    size_t start = 0;
    for (int column = 0; column < NAME; column++) {
        if (of->widths[column] == 0)
            continue;
        int padding = (int)(of->widths[column] - kp_characters(row->cells[column]));
        kp_buf_printf(out, "%*s%s  ", padding, "", row->cells[column]);
        start += of->widths[column] + 2;
    }
    kp_buf_puts(out, printable(out->arena, row->cells[NAME]));
    if (row->label)
        kp_buf_printf(out, "  (%s)", printable(out->arena, row->label));
    if (row->reason)
        kp_buf_printf(out, "\n%*s%s", (int)start + 2, "", printable(out->arena, row->reason));
    kp_buf_putc(out, '\n');
}

kp_str kp_results_text(kp_arena *arena, const kp_results *results)
{
    kp_buf out = {.arena = arena};
    table shown = table_of(arena, results);
    kp_buf_printf(&out, "%s\n", printable(arena, shown.title));
    for (size_t i = 0; i < results->environment.count; i++) {
        const kp_property *property = &results->environment.items[i];
        kp_buf_printf(&out, "%s  %s: %s\n", i ? "" : "\n", printable(arena, property->key),
                      printable(arena, property->value));
    }
    kp_buf_putc(&out, '\n');
    for (size_t i = 0; i < shown.count; i++)
        put_text_row(&out, &shown, &shown.rows[i]);
    return kp_buf_str(&out);
}

static void put_markdown_row(kp_buf *out, const table *of, const table_row *row)
{
    kp_buf_puts(out, "| ");
    if (row == of->rows)
        kp_buf_puts(out, row->cells[NAME]);
    else
        kp_markdown_code(out, row->cells[NAME], true);
    const char *const notes[] = {row->label, row->reason};
    for (size_t i = 0; i < KP_COUNT(notes); i++) {
        if (notes[i]) {
            kp_buf_puts(out, "<br>");
            kp_markdown_text(out, notes[i]);
        }
    }
    for (int column = 0; column < NAME; column++) {
        if (of->widths[column]) {
            kp_buf_puts(out, " | ");
            kp_markdown_text(out, row->cells[column]);
        }
    }
    kp_buf_puts(out, " |\n");
}

kp_str kp_results_markdown(kp_arena *arena, const kp_results *results)
{
    kp_buf out = {.arena = arena};
    table shown = table_of(arena, results);
    kp_markdown_text(&out, shown.title);
    kp_buf_puts(&out, "\n\n");
    put_markdown_row(&out, &shown, shown.rows);
    kp_buf_puts(&out, "|---|");
    for (int column = 0; column < NAME; column++)
        kp_buf_puts(&out, shown.widths[column] ? "--:|" : "");
    kp_buf_putc(&out, '\n');
    for (size_t i = 1; i < shown.count; i++)
        put_markdown_row(&out, &shown, &shown.rows[i]);
    for (size_t i = 0; i < results->environment.count; i++) {
        kp_buf_puts(&out, i ? "- " : "\n- ");
        kp_markdown_code(&out, results->environment.items[i].key, false);
        kp_buf_puts(&out, ": ");
        kp_markdown_code(&out, results->environment.items[i].value, false);
        kp_buf_putc(&out, '\n');
    }
    return kp_buf_str(&out);
}

kp_str kp_results_json(kp_arena *arena, const kp_results *results)
{
    kp_writer writer = kp_writer_new(arena);
    kp_native_write(&writer, NULL, results);
    kp_buf_putc(&writer.text, '\n');
    return kp_buf_str(&writer.text);
}
