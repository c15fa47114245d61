/* Strings. Names are C strings; `kp_str` is for bytes that may hold anything. */
#pragma once

#include "core/base/arena.h"
#include "core/base/error.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    const char *data;
    size_t size;
} kp_str;

typedef KP_LIST(const char *) kp_strings;

/* Text under construction. Start with `{.arena = arena}`. */
typedef struct {
    kp_arena *arena;
    char *data;
    size_t size, capacity;
} kp_buf;

kp_str kp_str_of(const char *text);
/* Copies end in a NUL. kp_strdup passes NULL through. */
char *kp_str_copy(kp_arena *arena, kp_str bytes);
char *kp_strdup(kp_arena *arena, const char *text);
KP_PRINTF(2) char *kp_sprintf(kp_arena *arena, const char *format, ...);

/* NULL equals only NULL. */
bool kp_equal(const char *a, const char *b);
/* What follows `prefix` in `text`, or NULL if it does not start so. */
const char *kp_after(const char *text, const char *prefix);
bool kp_ends_with(const char *text, const char *suffix);
/* Matches all of `text`. Only `*` and `?` are special, as benchmark names hold brackets. */
bool kp_glob_match(const char *pattern, const char *text);
/* `known` ends with NULL. Gives the index of `word`, or -1. */
int kp_word_index(const char *word, const char *const *known);
/* The same, but an unknown word is KP_INVALID: `what` is "x", but must be a, b or c. */
KP_CHECKED kp_status kp_word_choose(int *out, const char *what, const char *word,
                                    const char *const *known, kp_error *err);
/* The known word that is the fewest edits away. */
const char *kp_word_nearest(const char *word, const char *const *known);

/* These take the whole text or fail. kp_parse_number takes finite values only. */
bool kp_parse_int(int64_t *out, const char *text);
bool kp_parse_number(double *out, const char *text);
/* "2%" gives 0.02. A bare number could mean either, so the sign is required. It is above zero. */
bool kp_parse_percentage(double *out, const char *text);
/* "90s", "1.5h", "1h30m"; the units are ms, s, m, h and d, and the total is above zero. */
bool kp_parse_duration(int64_t *out_ms, const char *text);
const char *kp_duration_text(kp_arena *arena, int64_t ms);

/* The size of the valid UTF-8 character that starts `bytes`, or 0. */
size_t kp_utf8_size(kp_str bytes);
/* The size of the ANSI escape sequence that starts `bytes`, or 0. One that is cut short counts as
 * far as it goes, and none takes a line's end. */
size_t kp_ansi_size(kp_str bytes);
/* Text that is safe on a terminal: valid UTF-8 with no escape sequences or control characters.
 * Line ends become spaces unless `keep_lines`. */
char *kp_printable(kp_arena *arena, kp_str bytes, bool keep_lines);

/* Makes room for that many more bytes. */
void kp_buf_reserve(kp_buf *buf, size_t more);
void kp_buf_append(kp_buf *buf, kp_str bytes);
void kp_buf_puts(kp_buf *buf, const char *text);
void kp_buf_putc(kp_buf *buf, char c);
KP_PRINTF(2) void kp_buf_printf(kp_buf *buf, const char *format, ...);
__attribute__((format(printf, 2, 0))) void kp_buf_vprintf(kp_buf *buf, const char *format,
                                                          va_list args);
/* Drops the first `size` bytes. */
void kp_buf_consume(kp_buf *buf, size_t size);
/* Never NULL, ends in a NUL, and holds until the buffer changes. */
const char *kp_buf_text(const kp_buf *buf);
kp_str kp_buf_str(const kp_buf *buf);
