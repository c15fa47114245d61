/* The flags that say how to read a result file. */
#pragma once

#include "core/formats/format.h"

typedef struct {
    const char *format, *better;
    kp_columns columns;
    kp_strings where, gated_metrics;
} reading_flags;

#define READING_FLAGS(chosen)                                                                    \
    {"--format", "NAME", "The format (default: detected)", .value = &(chosen).format},           \
        {"--name-column", "COL",                                                                 \
         "Read a table, in which this column names a row; may be repeated",                      \
         .values = &(chosen).columns.names},                                                     \
        {"--value-column", "COL", "A column of values; may be repeated (default: all others)",   \
         .values = &(chosen).columns.values},                                                    \
        {"--unit", "UNIT", "The unit of the table's values", .value = &(chosen).columns.unit},   \
        {"--unit-column", "COL", "The column that has each row's unit",                          \
         .value = &(chosen).columns.unit_column},                                                \
        {"--where", "COL=TEXT", "Read only the rows with this cell; may be repeated",            \
         .values = &(chosen).where},                                                             \
        {"--gate-metric", "NAME", "Judge this metric too, as a row of its own; may be repeated", \
         .values = &(chosen).gated_metrics},                                                     \
    {                                                                                            \
        "--better", "lower|higher",                                                              \
            "Which way is better, in a table or where a file and its unit do not say",           \
            .value = &(chosen).better                                                            \
    }

KP_CHECKED kp_status reading_options(kp_read_options *out, kp_arena *arena,
                                     const reading_flags *chosen, kp_error *err);
