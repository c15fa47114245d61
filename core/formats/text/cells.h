/* Splits a row of separated values into its cells. */
#pragma once

#include "core/base/str.h"

enum { KP_MOST_COLUMNS = 256 };

typedef struct {
    char separator;
    char quote;  /* Inside a quoted cell, two of them stand for one. */
    bool nested; /* A separator between brackets does not count. */
} kp_cell_syntax;

typedef struct {
    kp_strings cells; /* Trimmed. There is at least one, and at most one past the limit. */
    size_t size;      /* Of the text that they took. */
    bool is_open;     /* The text ended inside quotes. */
} kp_record;

/* The row that starts `text`. It ends at a line's end outside quotes. */
kp_record kp_record_at(kp_arena *arena, kp_str text, kp_cell_syntax syntax);
