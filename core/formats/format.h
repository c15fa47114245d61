/* Reads result files. Each format is one file here and one row of the table in format.c. */
#pragma once

#include "core/model/result.h"

enum { KP_RESULT_FILE_LIMIT_BYTES = 64 << 20 };

typedef struct {
    const char *name;
    bool (*detect)(kp_str text); /* True only on a mark unique to the format. */
    kp_status (*read)(kp_results *out, kp_arena *arena, kp_str text, kp_error *err);
} kp_format;

/* Ends with NULL. */
extern const kp_format *const kp_formats[];

/* Detects the format and reads it. Every ok result has a value, and repeats of one benchmark have
 * become its samples. KP_INVALID names the cause and the place. */
KP_CHECKED kp_status kp_results_parse(kp_results *out, kp_arena *arena, kp_str text, kp_error *err);
/* The same, in the format of that name; NULL detects it. */
KP_CHECKED kp_status kp_results_parse_as(kp_results *out, kp_arena *arena, kp_str text,
                                         const char *format_name, kp_error *err);
