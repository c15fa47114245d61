/* Finds a table in a file: a CSV, JSON rows, JSON Lines or SQL's inserts, among log lines. */
#pragma once

#include "core/formats/table/table.h"

/* `needed` are headers by which the table is known. KP_INVALID if it lacks one, or has no rows. */
KP_CHECKED kp_status kp_table_read(kp_table *out, kp_reader *in, const kp_strings *needed);

/* What that tries. Each leaves the table without rows if the text holds none of its kind. */
KP_CHECKED kp_status kp_table_from_sql(kp_table *table, kp_reader *in);
KP_CHECKED kp_status kp_table_from_json(kp_table *table, kp_reader *in, const kp_strings *needed);
/* Where no line has all that is needed, `out_nearest` gets the cells of the likeliest header. */
KP_CHECKED kp_status kp_table_from_csv(kp_table *table, kp_strings *out_nearest, kp_reader *in,
                                       const kp_strings *needed);
