#include "core/report/markdown_escape.h"

#include <string.h>

#define ZERO_WIDTH_SPACE "\u200b"

static size_t longest_backtick_run(const char *text)
{
    size_t longest = 0;
    for (const char *at = text; (at = strchr(at, '`'));) {
        size_t run = strspn(at, "`");
        longest = run > longest ? run : longest;
        at += run;
    }
    return longest;
}

static void put_backticks(kp_buf *out, size_t count)
{
    for (size_t i = 0; i < count; i++)
        kp_buf_putc(out, '`');
}

/* Forges find mentions, references and addresses even after unescaping, so
 * those are broken up as well. */
void kp_markdown_text(kp_buf *out, const char *text)
{
    for (const char *c = kp_printable(out->arena, kp_str_of(text), false); *c; c++) {
        if (strchr("\\`*_[]<>|~&$#!", *c))
            kp_buf_putc(out, '\\');
        kp_buf_putc(out, *c);
        if (strchr("@#!", *c) || kp_after(c, "://") || kp_after(c, "ww."))
            kp_buf_puts(out, ZERO_WIDTH_SPACE);
    }
}

void kp_markdown_code(kp_buf *out, const char *text, bool in_table)
{
    text = kp_printable(out->arena, kp_str_of(text), false);
    size_t fence = longest_backtick_run(text) + 1;
    const char *padding = fence > 1 || !*text ? " " : "";
    put_backticks(out, fence);
    kp_buf_puts(out, padding);
    for (const char *c = text; *c; c++) {
        /* A table is split at its bars before code is seen; a backslash would undo our escape. */
        if (in_table && *c == '|')
            kp_buf_puts(out, c > text && c[-1] == '\\' ? ZERO_WIDTH_SPACE "\\" : "\\");
        kp_buf_putc(out, *c);
    }
    kp_buf_puts(out, padding);
    put_backticks(out, fence);
}

void kp_markdown_block(kp_buf *out, const char *text)
{
    text = kp_printable(out->arena, kp_str_of(text), true);
    size_t fence = longest_backtick_run(text) + 3;
    put_backticks(out, fence);
    kp_buf_printf(out, "text\n%s\n", text);
    put_backticks(out, fence);
    kp_buf_puts(out, "\n\n");
}
