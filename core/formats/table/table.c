#include "core/formats/table/table.h"

#include "core/formats/reader.h"
#include "core/formats/text/cells.h"

#include <string.h>
#include <strings.h>

size_t kp_table_column(const kp_table *table, const char *header)
{
    const size_t *exact = kp_map_get(&table->columns, header);
    if (exact)
        return *exact;
    for (size_t i = 0; i < table->headers.count; i++)
        if (strcasecmp(table->headers.items[i], header) == 0)
            return i;
    return KP_NO_COLUMN;
}

bool kp_table_has_cell(const kp_table_row *row, size_t column)
{
    return column < row->cells.count && row->cells.items[column];
}

const char *kp_table_cell(const kp_table_row *row, size_t column)
{
    return kp_table_has_cell(row, column) ? row->cells.items[column] : "";
}

kp_status kp_table_add_row(kp_table *table, kp_reader *in)
{
    KP_TRY(
        kp_reader_place(in, kp_check_count(table->rows.count + 1, KP_MOST_ROWS, "rows", in->err)));
    size_t width = table->headers.count;
    *KP_PUSH(in->arena, &table->rows) =
        (kp_table_row){{KP_NEW(in->arena, const char *, width), width, width}, in->number};
    return kp_reader_charge(in, width * sizeof(char *));
}

static kp_status add_column(size_t **out, kp_table *table, kp_reader *in, const char *header)
{
    KP_TRY(kp_check_count(table->headers.count + 1, KP_MOST_COLUMNS, "columns", in->err));
    KP_TRY(kp_check_count(strlen(header), KP_MOST_NAME_BYTES, "bytes in a name", in->err));
    *out = KP_NEW(in->arena, size_t, 1);
    **out = table->headers.count;
    header = kp_strdup(in->arena, header);
    *KP_PUSH(in->arena, &table->headers) = header;
    kp_map_put(&table->columns, in->arena, header, *out);
    return KP_OK;
}

kp_status kp_table_set(kp_table *table, kp_reader *in, const char *header, const char *text)
{
    if (!*header)
        return KP_OK;
    size_t *column = kp_map_get(&table->columns, header);
    if (!column)
        KP_TRY(kp_reader_place(in, add_column(&column, table, in, header)));
    kp_strings *cells = &table->rows.items[table->rows.count - 1].cells;
    while (cells->count <= *column)
        *KP_PUSH(in->arena, cells) = NULL;
    cells->items[*column] = text;
    /* The header counts too, which bounds the time that looking it up takes. */
    return kp_reader_charge(in, strlen(header) + strlen(text) + 1);
}
