/* Undoes what editors, shells and CI systems do to a tool's output. */
#pragma once

#include "core/base/str.h"

/* Takes UTF-8, or UTF-16 with its byte order mark. Gives UTF-8 that ends in a NUL and holds none,
 * with "\n" line ends, and without escape sequences or CI timestamps. If the bytes are
 * `terminated` by a NUL, it may give those same bytes. */
KP_CHECKED kp_status kp_plain_text(kp_str *out, kp_arena *arena, kp_str bytes, bool terminated,
                                   kp_error *err);

/* The number of the line that holds the offset, from 1. */
size_t kp_line_at(kp_str text, size_t offset);
