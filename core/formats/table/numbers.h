/* The numbers in a table's cells, as programs and spreadsheets write them. */
#pragma once

#include "core/formats/table/table.h"

/* Sets `table->point` by the cells of the columns that are marked. KP_INVALID if they leave it open
 * whether a mark is a decimal one or groups thousands. */
KP_CHECKED kp_status kp_table_find_point(kp_table *table, kp_reader *in, const bool *is_numeric);

bool kp_table_figure(kp_figure *out, const kp_table *table, const char *cell);
/* Takes a list such as [1.5, 2], and multiplies each by `scale`. False for anything else. */
bool kp_table_samples(kp_numbers *out, kp_arena *arena, const char *cell, double scale);

/* The cell as a part of a name, so that 4096.0 and 4096, or True and true, are one. Text stays as
 * it is. `*out_is_text` is false for a number or a boolean, which says little without its header.
 */
const char *kp_table_label(bool *out_is_text, kp_arena *arena, const kp_table *table,
                           const char *cell);
