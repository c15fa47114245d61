/* A table whose columns the user has explained. Each cell of a value's column is one result. */
#include "core/formats/reader.h"
#include "core/formats/table/formats.h"
#include "core/formats/table/numbers.h"
#include "core/formats/table/sources.h"
#include "core/formats/text/formats.h"

#include <math.h>
#include <string.h>
#include <strings.h>

typedef struct {
    size_t index;
    const char *header;
    const char *unit; /* NULL if each row has its own. */
    double step;      /* The finest digit in any of its cells, since trailing zeros get lost. */
} value_column;

typedef struct {
    kp_reader in;
    kp_table table;
    const kp_columns *columns;
    KP_LIST(value_column) values;
    kp_names names;
    kp_buf name, identity;
} mapping;

static const char *cell_under(const mapping *map, const kp_table_row *row, const char *header)
{
    return kp_table_cell(row, kp_table_column(&map->table, header));
}

static bool is_absent(const char *cell)
{
    static const char *const words[] = {"",     "-",    "[]", "nan", "-nan",
                                        "null", "none", "na", "n/a", "#n/a"};
    for (size_t i = 0; i < KP_COUNT(words); i++)
        if (strcasecmp(cell, words[i]) == 0)
            return true;
    return false;
}

/* As against a word such as "OOM". Such a cell must be a number, or a list of them. */
static bool looks_numeric(const char *cell)
{
    cell += strspn(cell, "[+-., ");
    return *cell >= '0' && *cell <= '9';
}

static kp_strings needed_headers(kp_arena *arena, const kp_columns *columns)
{
    kp_strings needed = {0};
    for (size_t i = 0; i < columns->names.count; i++)
        *KP_PUSH(arena, &needed) = columns->names.items[i];
    for (size_t i = 0; i < columns->values.count; i++)
        *KP_PUSH(arena, &needed) = columns->values.items[i];
    for (size_t i = 0; i < columns->where.count; i++)
        *KP_PUSH(arena, &needed) = columns->where.items[i].key;
    if (columns->unit_column)
        *KP_PUSH(arena, &needed) = columns->unit_column;
    return needed;
}

static kp_status keep_rows_where(mapping *map, kp_property wanted)
{
    kp_table *table = &map->table;
    kp_arena *arena = map->in.arena;
    bool is_text;
    const char *label = kp_table_label(&is_text, arena, table, wanted.value);
    size_t kept = 0;
    for (size_t i = 0; i < table->rows.count; i++) {
        const char *cell = cell_under(map, &table->rows.items[i], wanted.key);
        if (kp_equal(kp_table_label(&is_text, arena, table, cell), label))
            table->rows.items[kept++] = table->rows.items[i];
    }
    table->rows.count = kept;
    return kept ? KP_OK
                : kp_fail(map->in.err, KP_INVALID, "no row has \"%.200s\" in the column \"%.200s\"",
                          wanted.value, wanted.key);
}

/* What "Triton (GB/s)", "time [ms]" or "time_us" states; else NULL. "Triton (fp16)" states none. */
static const char *unit_in_header(kp_arena *arena, const char *header)
{
    const char *start = header + strlen(header);
    while (start > header && !strchr("([", start[-1]))
        start--;
    const char *unit = kp_str_copy(arena, (kp_str){start, strcspn(start, ")]")});
    return start > header && kp_direction_of_unit(unit)
               ? unit
               : kp_metric_unit(&(kp_metric){.name = header});
}

/* A row with text in the column, if no row has a number there. */
static const kp_table_row *row_of_mere_text(const kp_table *table, size_t column)
{
    const kp_table_row *first = NULL;
    for (size_t i = 0; i < table->rows.count; i++) {
        const char *cell = kp_table_cell(&table->rows.items[i], column);
        if (looks_numeric(cell) && !cell[strspn(cell, "0123456789+-.,eE[]' \u202f")])
            return NULL;
        if (!first && !is_absent(cell))
            first = &table->rows.items[i];
    }
    return first;
}

static kp_status add_value_column(mapping *map, size_t index, const char *header)
{
    const kp_columns *columns = map->columns;
    const char *unit = columns->unit;
    if (!unit && !columns->unit_column && !(unit = unit_in_header(map->in.arena, header)))
        return kp_fail(
            map->in.err, KP_INVALID,
            "the column \"%.200s\" states no unit; give --unit or --unit-column, or in a "
            "suite's columns, unit or unit_column",
            header);
    *KP_PUSH(map->in.arena, &map->values) = (value_column){index, header, unit, INFINITY};
    return KP_OK;
}

static kp_status choose_values(mapping *map, const kp_strings *needed)
{
    const kp_table *table = &map->table;
    const kp_strings *given = &map->columns->values;
    for (size_t i = 0; i < given->count; i++) {
        size_t column = kp_table_column(table, given->items[i]);
        const kp_table_row *row = row_of_mere_text(table, column);
        if (row) {
            map->in.number = row->line;
            return kp_refuse(&map->in, "the column \"%.200s\" has no number, but \"%.100s\"",
                             given->items[i], kp_table_cell(row, column));
        }
        KP_TRY(add_value_column(map, column, given->items[i]));
    }
    bool *is_taken = KP_NEW(map->in.arena, bool, table->headers.count);
    for (size_t i = 0; i < needed->count; i++)
        is_taken[kp_table_column(table, needed->items[i])] = true;
    for (size_t column = 0; !given->count && column < table->headers.count; column++)
        if (!is_taken[column] && !row_of_mere_text(table, column))
            KP_TRY(add_value_column(map, column, table->headers.items[column]));
    return map->values.count ? KP_OK
                             : kp_fail(map->in.err, KP_INVALID, "no other column has numbers");
}

static kp_status learn_notation(mapping *map)
{
    kp_table *table = &map->table;
    bool *is_numeric = KP_NEW(map->in.arena, bool, table->headers.count);
    for (size_t i = 0; i < map->values.count; i++)
        is_numeric[map->values.items[i].index] = true;
    KP_TRY(kp_table_find_point(table, &map->in, is_numeric));
    for (size_t i = 0; i < map->values.count; i++) {
        value_column *column = &map->values.items[i];
        kp_figure figure;
        for (size_t row = 0; row < table->rows.count; row++)
            if (kp_table_figure(&figure, table,
                                kp_table_cell(&table->rows.items[row], column->index)))
                column->step = fmin(column->step, figure.step);
    }
    return KP_OK;
}

/* Adds a word to the name and a parameter to the result. */
static kp_status add_label(mapping *map, kp_result *result, const char *key, const char *label,
                           bool is_text)
{
    kp_buf_printf(&map->identity, "%zu:%s", strlen(label), label);
    if (!*label)
        return KP_OK;
    kp_buf_printf(&map->name, "%s%s%s%s", map->name.size ? " " : "", is_text ? "" : key,
                  is_text ? "" : "=", label);
    KP_TRY(kp_reader_charge(&map->in, 2 * strlen(label)));
    return kp_reader_place(&map->in,
                           kp_row_set_param(result, map->in.arena, key, label, map->in.err));
}

/* "blur size=4096", followed by the value's header unless that is the only one that was asked for.
 * The name is empty if the row's cells for it are. */
static kp_status read_name(kp_result *result, mapping *map, const kp_table_row *row,
                           const value_column *column)
{
    const kp_strings *headers = &map->columns->names;
    map->name.size = map->identity.size = 0;
    for (size_t i = 0; i < headers->count; i++) {
        bool is_text;
        const char *cell = cell_under(map, row, headers->items[i]);
        const char *label = kp_table_label(&is_text, map->in.arena, &map->table, cell);
        KP_TRY(add_label(map, result, headers->items[i], label, is_text));
    }
    if (!map->name.size)
        return KP_OK;
    if (map->columns->values.count != 1)
        KP_TRY(add_label(map, result, "column", column->header, true));
    result->id.name = kp_name_of(&map->names, map->in.arena, kp_buf_text(&map->identity),
                                 kp_buf_text(&map->name));
    return KP_OK;
}

static kp_status read_value(kp_result *result, mapping *map, const char *cell,
                            const value_column *column, const char *unit)
{
    kp_reader *in = &map->in;
    KP_TRY(kp_reader_charge(in, 2 * strlen(unit)));
    double ns = kp_ns_in_free_text(in->arena, unit), scale = ns > 0 ? ns : 1;
    result->figures.unit = ns > 0 ? KP_NS : unit;
    kp_result_set_direction(result, map->columns->better);
    kp_figure figure;
    if (is_absent(cell)) {
        kp_result_end(result, KP_RESULT_SKIPPED, "the table has no value for it");
    } else if (!looks_numeric(cell)) {
        kp_result_end(result, KP_RESULT_FAILED, kp_sprintf(in->arena, "the table says: %s", cell));
    } else if (!*unit) {
        return kp_refuse(in, "the row has no unit under \"%.200s\"", map->columns->unit_column);
    } else if (kp_table_samples(&result->figures.samples, in->arena, cell, scale)) {
        result->figures.statistic = NULL;
    } else if (kp_table_figure(&figure, &map->table, cell)) {
        kp_set_value(result, scale * figure.value, "value", NAN, 0);
        /* A zero is likelier to hide a failure than to be rounded, and JSON shows no digits. */
        if (ns > 0 && figure.value > 0 && map->table.separator)
            kp_allow_for_rounding(result, scale * column->step);
    } else {
        return kp_refuse(in, "\"%.100s\" under \"%.200s\" is no number", cell, column->header);
    }
    return KP_OK;
}

static kp_status read_cell(mapping *map, const kp_table_row *row, const value_column *column)
{
    /* Another row of this name may have it. */
    if (map->values.count > 1 && !kp_table_has_cell(row, column->index))
        return KP_OK;
    const char *cell = kp_table_cell(row, column->index);
    kp_result result = kp_result_named("");
    map->in.number = row->line;
    KP_TRY(read_name(&result, map, row, column));
    if (!*result.id.name)
        return looks_numeric(cell)
                   ? kp_refuse(&map->in, "the row has a value, but no name under \"%.200s\"",
                               map->columns->names.items[0])
                   : KP_OK;
    KP_TRY(
        read_value(&result, map, cell, column,
                   column->unit ? column->unit : cell_under(map, row, map->columns->unit_column)));
    return kp_reader_keep(&map->in, &result);
}

kp_status kp_mapped_table_read(kp_results *out, kp_arena *arena, const kp_source *source,
                               const kp_columns *columns, kp_error *err)
{
    kp_source spaced = {.text = kp_plain_spaces(arena, source->text)};
    mapping map = {kp_reader_of(out, arena, &spaced, err), .columns = columns, .name.arena = arena,
                   .identity.arena = arena};
    kp_strings needed = needed_headers(arena, columns);
    KP_TRY(kp_table_read(&map.table, &map.in, &needed));
    for (size_t i = 0; i < needed.count; i++)
        if (kp_table_column(&map.table, kp_sprintf(arena, "%s #2", needed.items[i])) !=
            KP_NO_COLUMN)
            return kp_fail(err, KP_INVALID, "two columns are named \"%.200s\"", needed.items[i]);
    for (size_t i = 0; i < columns->where.count; i++)
        KP_TRY(keep_rows_where(&map, columns->where.items[i]));
    KP_TRY(choose_values(&map, &needed));
    KP_TRY(learn_notation(&map));
    for (size_t row = 0; row < map.table.rows.count; row++)
        for (size_t i = 0; i < map.values.count; i++)
            KP_TRY(read_cell(&map, &map.table.rows.items[row], &map.values.items[i]));
    return KP_OK;
}
