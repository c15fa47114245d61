/* The readers of tables, which docs/formats.md describes. */
#pragma once

#include "core/formats/format.h"

extern const kp_format kp_llama_bench_format;

/* Any table, by what the user says of its columns. */
KP_CHECKED kp_status kp_mapped_table_read(kp_results *out, kp_arena *arena, const kp_source *source,
                                          const kp_columns *columns, kp_error *err);
