/* The forms of a report. Each is one file here and one row of the table in render.c.
 * Whatever users wrote (names, reasons, logs) stays text in every form. */
#pragma once

#include "core/compare/report.h"

typedef struct {
    const char *name; /* The value of `format=`. */
    const char *content_type;
    kp_str (*render)(kp_arena *arena, const kp_report *report);
} kp_renderer;

/* KP_INVALID lists the known names. */
KP_CHECKED kp_status kp_renderer_find(const kp_renderer **out, const char *name, kp_error *err);

kp_str kp_render_json(kp_arena *arena, const kp_report *report);
/* The same, and each row has its samples, its pairs and its environments. */
kp_str kp_render_json_in_depth(kp_arena *arena, const kp_report *report);
/* The rows alone. No text in it starts like a spreadsheet's formula. */
kp_str kp_render_csv(kp_arena *arena, const kp_report *report);
/* It fits a comment on any forge, with room to spare; the best rows are left out first. */
enum { KP_MARKDOWN_LIMIT_BYTES = 60000 };
kp_str kp_render_markdown(kp_arena *arena, const kp_report *report);
kp_str kp_render_markdown_within(kp_arena *arena, const kp_report *report, size_t limit_bytes);
/* A page with every row, which has no script and loads nothing. */
kp_str kp_render_html(kp_arena *arena, const kp_report *report);
kp_str kp_render_text(kp_arena *arena, const kp_report *report);
/* The text, with a terminal's colours. */
kp_str kp_render_ansi(kp_arena *arena, const kp_report *report);
