/* The pass over a JSON value before cJSON parses it. It leaves the grammar to cJSON, and does what
 * cJSON does not: it refuses bad UTF-8 and NULs, counts values and depth before they take memory,
 * and respells the words that tools write and cJSON refuses, such as NaN. */
#pragma once

#include "core/base/str.h"

typedef struct {
    kp_str text;
    size_t start; /* Where the value begins in `text`. */
    size_t most_values;
    bool lenient; /* Words may be in any case, and a bare NaN or Infinity stands for null. */
} kp_json_input;

typedef struct {
    /* For cJSON. With a flaw it ends just inside the flawed token, so that cJSON can still find an
     * earlier error of grammar. */
    kp_str json;
    size_t end;       /* In the text: past the value, or at the flaw. */
    const char *flaw; /* A message, or NULL. */
    kp_buf nulls;     /* For each null in `json`, in order: 1 if it stands for NaN, else 0. */
} kp_json_screened;

#define KP_JSON_INVALID "this is not valid JSON"
#define KP_JSON_CUT_SHORT "the JSON is cut short"

/* Fails only with KP_TOO_LARGE, past `most_values`. */
KP_CHECKED kp_status kp_json_screen(kp_json_screened *out, kp_arena *arena, kp_json_input input,
                                    kp_error *err);
/* Turns an offset in the screened `json` into one in the text. One within a word gives its start.
 * It passes over the text again, so it is for errors. */
size_t kp_json_offset_in_text(kp_arena *arena, kp_json_input input, size_t in_json);
/* The offset of the first byte from `offset` on that is not JSON's white space. */
size_t kp_json_skip_blanks(kp_str text, size_t offset);
