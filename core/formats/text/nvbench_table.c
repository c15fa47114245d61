#include "core/formats/text/nvbench_table.h"

#include <math.h>
#include <string.h>

/* A spreadsheet saves with its own separator, and may add quotes. 0 if this is not the header. */
static char separator_of(kp_str line)
{
    kp_take(&line, "\"");
    if (!kp_take(&line, "Benchmark"))
        return 0;
    if (kp_starts(line, "\""))
        kp_take(&line, "\"");
    kp_str start = {line.data, line.size < 32 ? line.size : 32};
    return kp_holds(start, "Device Name") && strchr(",;\t", line.data[0]) ? line.data[0] : '\0';
}

bool kp_csv_is_header(kp_str line)
{
    return separator_of(line) != 0;
}

/* NVBench quotes nothing, so `nested` keeps a type such as pair<int,int> in one piece. */
static kp_strings split(const kp_csv_table *table, const kp_reader *in, bool nested)
{
    return kp_record_at(in->arena, in->raw, (kp_cell_syntax){table->separator, '"', nested}).cells;
}

kp_status kp_csv_start(kp_csv_table *table, kp_reader *in)
{
    *table = (kp_csv_table){.separator = separator_of(in->line)};
    table->headers = split(table, in, false);
    kp_strings *headers = &table->headers;
    if (headers->count > KP_MOST_COLUMNS)
        return kp_refuse(in, "there are more than %d columns", KP_MOST_COLUMNS);
    for (size_t i = headers->count; i-- > KP_CSV_FIRST_FREE;) {
        if (strlen(headers->items[i]) > KP_MOST_COLUMNS)
            return kp_refuse(in, "the name of column %zu is too long", i + 1);
        /* pandas numbers the headers that repeat, as in "Noise.1". */
        size_t stem = strcspn(headers->items[i], ".");
        int64_t repeat;
        if (headers->items[i][stem] && kp_parse_int(&repeat, headers->items[i] + stem + 1))
            headers->items[i] = kp_str_copy(in->arena, (kp_str){headers->items[i], stem});
        if (kp_equal(headers->items[i], "Skipped"))
            table->skipped_column = i;
    }
    return table->skipped_column ? KP_OK : kp_refuse_line(in, "a header with the column Skipped");
}

/* Log lines and a spreadsheet's empty rows are not. */
static bool is_state(const kp_strings *cells, bool unended)
{
    if (!*cells->items[KP_CSV_BENCHMARK])
        return false;
    if (cells->count <= KP_CSV_DEVICE)
        return unended && !strchr(cells->items[KP_CSV_BENCHMARK], ' ');
    for (size_t i = KP_CSV_FIRST_FREE; i < cells->count; i++)
        if (kp_equal(cells->items[i], "Yes") || kp_equal(cells->items[i], "No"))
            return true;
    const char *device = cells->items[KP_CSV_DEVICE];
    return *device ? !device[strspn(device, "0123456789")] : unended;
}

kp_status kp_csv_add_line(kp_csv_table *table, kp_reader *in)
{
    kp_strings cells = split(table, in, false);
    KP_TRY(kp_reader_charge(in, cells.capacity * 4 * sizeof(char *)));
    if (!is_state(&cells, in->unended))
        return KP_OK;
    if (cells.count > table->headers.count)
        cells = split(table, in, true);
    if (cells.count < table->headers.count)
        return kp_refuse(in, "the row is cut short after %zu of its %zu cells", cells.count,
                         table->headers.count);
    const char *skipped = cells.items[table->skipped_column];
    bool slipped = cells.count > table->headers.count ||
                   !(kp_equal(skipped, "Yes") || kp_equal(skipped, "No"));
    for (size_t i = 0; !slipped && i < cells.count; i++)
        slipped = *cells.items[i] && !*table->headers.items[i];
    if (slipped)
        return kp_refuse(in, "the cells do not fit the header, as when a value holds a comma, "
                             "which NVBench does not quote; save the run with --json");
    *KP_PUSH(in->arena, &table->rows) = (kp_csv_row){cells.items, in->number};
    return KP_OK;
}

/* Whether any cell under a header with that ending holds the part. */
static bool any_cell_holds(const kp_csv_table *table, const char *ending, const char *part)
{
    for (size_t column = 0; column < table->headers.count; column++) {
        bool fits = kp_ends_with(table->headers.items[column], ending);
        for (size_t i = 0; fits && i < table->rows.count; i++)
            if (strstr(table->rows.items[i].cells[column], part))
                return true;
    }
    return false;
}

/* How the program that saved the file writes numbers. */
typedef struct {
    char point, grouping;
    bool pads_integers; /* "12.0" */
} notation;

/* The number as NVBench would have written it, or the text as it is. */
static const char *plain_number(kp_arena *arena, const char *text, notation used)
{
    char plain[64] = {0};
    bool is_plain = used.point == '.' && !used.pads_integers && !strpbrk(text, ",% ");
    if (is_plain || strlen(text) >= sizeof plain || !strpbrk(text, ".,% "))
        return text;
    for (size_t i = 0; text[i]; i++) {
        bool groups = text[i] == used.grouping || (text[i] == ' ' && text[i + 1] != '%');
        plain[i] = (char)(groups ? ',' : text[i] == used.point ? '.' : text[i]);
    }
    kp_figure figure;
    kp_str number = kp_str_of(plain);
    bool percent = kp_drop_end(&number, "%");
    return kp_is_figure(&figure, number)
               ? kp_sprintf(arena, "%.15g", figure.value / (percent ? 100 : 1))
               : text;
}

void kp_csv_restore_numbers(kp_csv_table *table, kp_arena *arena)
{
    /* Seconds are never many enough to be grouped, and counts have no decimals of their own. */
    notation used = any_cell_holds(table, " (sec)", ",")
                        ? (notation){',', '.', false}
                        : (notation){'.', ',', any_cell_holds(table, "Samples", ".0")};
    for (size_t column = KP_CSV_DEVICE; column < table->headers.count; column++) {
        bool all_numbers = true, any_fraction = false;
        for (size_t i = 0; i < table->rows.count; i++) {
            const char **cell = &table->rows.items[i].cells[column];
            double number = 0;
            *cell = plain_number(arena, *cell, used);
            all_numbers = all_numbers && (!**cell || kp_parse_number(&number, *cell));
            any_fraction = any_fraction || number != round(number);
        }
        table->is_float[column] = all_numbers && any_fraction;
    }
}

double kp_csv_number(size_t *out_column, const kp_csv_table *table, const kp_csv_row *row,
                     const char *header)
{
    double number;
    for (*out_column = KP_CSV_FIRST_FREE; *out_column < table->headers.count; ++*out_column)
        if (*row->cells[*out_column] && kp_equal(table->headers.items[*out_column], header) &&
            kp_parse_number(&number, row->cells[*out_column]))
            return number;
    *out_column = 0;
    return NAN;
}
