/* Lines such as INSERT INTO t (a, b) VALUES ('x', 1); ggml gives its times in no other table. */
#include "core/formats/table/sources.h"
#include "core/formats/text/cells.h"

static kp_status read_insert(kp_table *table, kp_reader *in)
{
    const char *what = "an insert of one row, with its columns";
    kp_str rest = in->line, skipped, list;
    if (!kp_take_until(&skipped, &rest, "(") || !kp_take_until(&list, &rest, ")") ||
        !kp_take(&rest, "VALUES") || !kp_take(&rest, "(") || !kp_drop_end(&rest, ");"))
        return kp_refuse_line(in, what);
    kp_record headers = kp_record_at(in->arena, list, (kp_cell_syntax){',', '"', false});
    kp_record values = kp_record_at(in->arena, rest, (kp_cell_syntax){',', '\'', false});
    if (values.is_open || values.cells.count != headers.cells.count)
        return kp_refuse_line(in, what);
    KP_TRY(kp_reader_charge(in, headers.cells.count * KP_FIELD_BYTES));
    KP_TRY(kp_table_add_row(table, in));
    for (size_t i = 0; i < headers.cells.count; i++)
        KP_TRY(kp_table_set(table, in, headers.cells.items[i], values.cells.items[i]));
    return KP_OK;
}

kp_status kp_table_from_sql(kp_table *table, kp_reader *in)
{
    while (kp_reader_next(in))
        if (kp_starts(in->line, "INSERT INTO "))
            KP_TRY(read_insert(table, in));
    return KP_OK;
}
