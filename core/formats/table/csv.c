/* A CSV, whose header is the first line that has the needed columns. That also tells its separator,
 * and passes over a title or a log. */
#include "core/formats/reader.h"
#include "core/formats/table/sources.h"
#include "core/formats/text/cells.h"

#include <string.h>
#include <strings.h>

static size_t count_needed(const kp_strings *cells, const kp_strings *needed)
{
    size_t found = 0;
    for (size_t i = 0; i < needed->count; i++) {
        size_t at = 0;
        while (at < cells->count && strcasecmp(cells->items[at], needed->items[i]) != 0)
            at++;
        found += at < cells->count;
    }
    return found;
}

static bool is_header(const kp_strings *cells, const kp_strings *needed)
{
    return cells->count > 1 && count_needed(cells, needed) == needed->count;
}

/* Whether these cells are likelier to be the header than the best so far. */
static bool is_nearer(const kp_strings *cells, const kp_strings *best, const kp_strings *needed)
{
    size_t found = count_needed(cells, needed), found_before = count_needed(best, needed);
    return cells->count > 1 && (found != found_before ? found > found_before : !best->count);
}

/* Leaves the reader at the header, and sets the separator, if there is one. */
static void find_header(kp_table *table, kp_strings *nearest, kp_reader *in,
                        const kp_strings *needed)
{
    while (kp_reader_next(in)) {
        bool is_json = kp_starts(in->line, "{") || kp_starts(in->line, "[{");
        for (const char *mark = "\t;,"; *mark && !is_json; mark++) {
            if (!memchr(in->raw.data, *mark, in->raw.size))
                continue;
            kp_cell_syntax syntax = {*mark, '"', false};
            kp_arena scratch = {0};
            kp_strings cells = kp_record_at(&scratch, in->raw, syntax).cells;
            bool is_better = is_nearer(&cells, nearest, needed);
            kp_arena_free(&scratch);
            if (!is_better)
                continue;
            *nearest = kp_record_at(in->arena, in->raw, syntax).cells;
            if (is_header(nearest, needed)) {
                table->separator = *mark;
                return;
            }
        }
    }
}

static kp_status start_rows(kp_strings *headers, kp_reader *in, kp_strings cells)
{
    KP_TRY(kp_reader_place(in, kp_check_count(cells.count, KP_MOST_COLUMNS, "columns", in->err)));
    kp_map taken = {0};
    for (size_t i = 0; i < cells.count; i++)
        if (*cells.items[i])
            cells.items[i] = kp_name_apart(&taken, in->arena, cells.items[i]);
    *headers = cells;
    return kp_reader_charge(in, cells.count * 4 * KP_FIELD_BYTES);
}

/* Of a line whose cells do not fit the header. A row has a number, or is the last and is cut. */
static bool is_remark(const kp_strings *cells, const kp_reader *in)
{
    if (kp_starts(in->line, "#"))
        return true;
    for (size_t i = 0; i < cells->count; i++)
        if (strpbrk(cells->items[i], "0123456789") &&
            !cells->items[i][strspn(cells->items[i], "0123456789+-.,eE")])
            return false;
    return !kp_starts(in->line, "\"") &&
           !(in->unended && (cells->count > 1 || !kp_holds(in->line, " ")));
}

static kp_status add_record(kp_table *table, kp_reader *in, const kp_strings *headers,
                            const kp_record *record)
{
    kp_strings cells = record->cells;
    size_t filled = cells.count;
    while (filled && !*cells.items[filled - 1])
        filled--;
    if (record->is_open)
        return kp_refuse(in, "a quote is never closed, so the file may be cut short");
    if (filled == 0)
        return KP_OK;
    if (cells.count < headers->count || filled > headers->count) {
        if (record->size <= in->raw.size && is_remark(&cells, in))
            return KP_OK;
        if (cells.count < headers->count)
            return kp_refuse(in, "the row is cut short after %zu of its %zu cells", cells.count,
                             headers->count);
        return kp_refuse(in,
                         "the row has %zu cells and the header %zu; a cell that holds the "
                         "separator needs quotes",
                         cells.count, headers->count);
    }
    KP_TRY(kp_table_add_row(table, in));
    for (size_t i = 0; i < headers->count; i++)
        KP_TRY(kp_table_set(table, in, headers->items[i], cells.items[i]));
    return KP_OK;
}

kp_status kp_table_from_csv(kp_table *table, kp_strings *out_nearest, kp_reader *in,
                            const kp_strings *needed)
{
    find_header(table, out_nearest, in, needed);
    if (!table->separator)
        return KP_OK;
    kp_strings headers;
    KP_TRY(start_rows(&headers, in, *out_nearest));
    while (kp_reader_next(in)) {
        if (!in->line.size)
            continue;
        kp_str rest = {in->raw.data, (size_t)(in->rest.data - in->raw.data) + in->rest.size};
        kp_record record =
            kp_record_at(in->arena, rest, (kp_cell_syntax){table->separator, '"', false});
        KP_TRY(kp_reader_charge(in, (2 + record.cells.count / 2) * KP_FIELD_BYTES));
        /* Runs that were appended to one file each bring their header. */
        KP_TRY(is_header(&record.cells, needed) ? start_rows(&headers, in, record.cells)
                                                : add_record(table, in, &headers, &record));
        while (in->rest.data < rest.data + record.size) /* A quoted cell had several lines. */
            kp_reader_next(in);
    }
    return KP_OK;
}
