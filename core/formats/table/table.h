/* Rows of text under named columns, however the file spelled them. */
#pragma once

#include "core/base/map.h"
#include "core/formats/text/reader.h"

typedef struct {
    kp_strings cells; /* Read them with kp_table_cell. */
    size_t line;
} kp_table_row;

typedef struct {
    kp_strings headers;
    kp_map columns; /* From a header to its index. */
    KP_LIST(kp_table_row) rows;
    char separator; /* 0 unless it was a CSV. */
    char point;     /* Its decimal mark, once numbers.h has found that. */
} kp_table;

#define KP_NO_COLUMN SIZE_MAX

/* The column with that header, else with that header in another case, else KP_NO_COLUMN. */
size_t kp_table_column(const kp_table *table, const char *header);
/* False for KP_NO_COLUMN, and where the row's object or its own header lacks the column. */
bool kp_table_has_cell(const kp_table_row *row, size_t column);
/* Empty if the row has none. */
const char *kp_table_cell(const kp_table_row *row, size_t column);

/* These build a table, within the limits. A row is at the reader's line, and borrows its texts. */
KP_CHECKED kp_status kp_table_add_row(kp_table *table, kp_reader *in);
/* Sets a cell of the last row. A new header adds a column, and an empty one drops the cell. */
KP_CHECKED kp_status kp_table_set(kp_table *table, kp_reader *in, const char *header,
                                  const char *text);
