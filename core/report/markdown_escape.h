/* Appends users' text to Markdown, so that it stays text. */
#pragma once

#include "core/base/str.h"

/* One line of prose. */
void kp_markdown_text(kp_buf *out, const char *text);
void kp_markdown_code(kp_buf *out, const char *text, bool in_table);
/* A fenced block, and the empty line after it. */
void kp_markdown_block(kp_buf *out, const char *text);
