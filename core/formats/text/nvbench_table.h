/* The table of an NVBench CSV file. Its columns stand in the order in which states first used them,
 * and nothing says which of them are axes. */
#pragma once

#include "core/formats/text/cells.h"
#include "core/formats/text/reader.h"

enum { KP_CSV_BENCHMARK, KP_CSV_DEVICE, KP_CSV_DEVICE_NAME, KP_CSV_FIRST_FREE };

typedef struct {
    const char **cells;
    size_t line;
} kp_csv_row;

typedef struct {
    kp_strings headers;
    KP_LIST(kp_csv_row) rows;
    size_t skipped_column;
    char separator;
    bool is_float[KP_MOST_COLUMNS];
} kp_csv_table;

bool kp_csv_is_header(kp_str line);
/* Starts the table from the present line, which is a header. */
KP_CHECKED kp_status kp_csv_start(kp_csv_table *table, kp_reader *in);
/* Adds the present line, unless it is no state's. Every row has a cell for each header. */
KP_CHECKED kp_status kp_csv_add_line(kp_csv_table *table, kp_reader *in);
/* Undoes a spreadsheet's decimal commas and percentages, and sets `is_float`. */
void kp_csv_restore_numbers(kp_csv_table *table, kp_arena *arena);

/* The row's number under the first such header that has one, and its column; else NaN and 0. */
double kp_csv_number(size_t *out_column, const kp_csv_table *table, const kp_csv_row *row,
                     const char *header);
/* For each column, whether it is an axis. */
const bool *kp_csv_axes(kp_arena *arena, const kp_csv_table *table);
