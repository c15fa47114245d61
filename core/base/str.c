#include "core/base/str.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <openssl/asn1.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

kp_str kp_str_of(const char *text)
{
    return (kp_str){text, strlen(text)};
}

char *kp_str_copy(kp_arena *arena, kp_str bytes)
{
    char *copy = KP_NEW(arena, char, bytes.size + 1);
    if (bytes.size)
        memcpy(copy, bytes.data, bytes.size);
    return copy;
}

char *kp_strdup(kp_arena *arena, const char *text)
{
    return text ? kp_str_copy(arena, kp_str_of(text)) : NULL;
}

char *kp_sprintf(kp_arena *arena, const char *format, ...)
{
    kp_buf buf = {.arena = arena};
    va_list args;
    va_start(args, format);
    kp_buf_vprintf(&buf, format, args);
    va_end(args);
    return buf.data;
}

bool kp_equal(const char *a, const char *b)
{
    return a && b ? *a == *b && strcmp(a, b) == 0 : a == b;
}

const char *kp_after(const char *text, const char *prefix)
{
    size_t size = strlen(prefix);
    return strncmp(text, prefix, size) == 0 ? text + size : NULL;
}

bool kp_ends_with(const char *text, const char *suffix)
{
    size_t size = strlen(text), suffix_size = strlen(suffix);
    return size >= suffix_size && strcmp(text + size - suffix_size, suffix) == 0;
}

static const char *next_character(const char *text)
{
    do
        text++;
    while ((*text & 0xc0) == 0x80);
    return text;
}

bool kp_glob_match(const char *pattern, const char *text)
{
    /* Only the latest star is ever retried, so no pattern takes exponential time. */
    const char *after_star = NULL, *retry = NULL;
    while (*text) {
        if (*pattern == '*') {
            after_star = ++pattern;
            retry = text;
        } else if (*pattern == '?') {
            pattern++;
            text = next_character(text);
        } else if (*pattern == *text) {
            pattern++;
            text++;
        } else if (after_star) {
            pattern = after_star;
            text = retry = next_character(retry);
        } else {
            return false;
        }
    }
    return pattern[strspn(pattern, "*")] == '\0';
}

int kp_word_index(const char *word, const char *const *known)
{
    for (int i = 0; known[i]; i++)
        if (kp_equal(word, known[i]))
            return i;
    return -1;
}

static size_t edit_distance(const char *a, const char *b)
{
    enum { LONGEST = 63 };
    size_t row[LONGEST + 1], a_size = strnlen(a, LONGEST), b_size = strnlen(b, LONGEST);
    for (size_t j = 0; j <= LONGEST; j++)
        row[j] = j;
    for (size_t i = 1; i <= a_size; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= b_size; j++) {
            size_t replace = diagonal + (a[i - 1] != b[j - 1]);
            size_t add_or_drop = 1 + (row[j] < row[j - 1] ? row[j] : row[j - 1]);
            diagonal = row[j];
            row[j] = replace < add_or_drop ? replace : add_or_drop;
        }
    }
    return row[b_size];
}

const char *kp_word_nearest(const char *word, const char *const *known)
{
    const char *nearest = known[0];
    for (; *known; known++)
        if (edit_distance(word, *known) < edit_distance(word, nearest))
            nearest = *known;
    return nearest;
}

kp_status kp_word_choose(int *out, const char *what, const char *word, const char *const *known,
                         kp_error *err)
{
    *out = kp_word_index(word, known);
    if (*out >= 0)
        return KP_OK;
    kp_arena scratch = {0};
    kp_buf list = {.arena = &scratch};
    for (size_t i = 0; known[i]; i++)
        kp_buf_printf(&list, "%s%s", i == 0 ? "" : known[i + 1] ? ", " : " or ", known[i]);
    kp_error_set(err, "%s is \"%.200s\", but must be %s", what, word, kp_buf_text(&list));
    kp_arena_free(&scratch);
    return KP_INVALID;
}

bool kp_parse_int(int64_t *out, const char *text)
{
    char *end;
    errno = 0;
    *out = strtoll(text, &end, 10);
    return end != text && !*end && !errno && !isspace((unsigned char)*text);
}

bool kp_parse_number(double *out, const char *text)
{
    char *end;
    *out = strtod(text, &end);
    return end != text && !*end && isfinite(*out);
}

bool kp_parse_percentage(double *out, const char *text)
{
    char *end;
    double percent = strtod(text, &end);
    *out = percent / 100;
    return strcmp(end + strspn(end, " "), "%") == 0 && percent >= 0.001 && percent <= 1e6;
}

bool kp_parse_duration(int64_t *out_ms, const char *text)
{
    static const struct {
        const char *name;
        double ms;
    } units[] = {{"ms", 1}, {"s", 1e3}, {"m", 60e3}, {"h", 3600e3}, {"d", 86400e3}};
    const double century_ms = 36500 * 86400e3;

    double total_ms = 0;
    while (*text) {
        if (!isdigit((unsigned char)*text))
            return false;
        char *end;
        double amount = strtod(text, &end);
        end += strspn(end, " ");
        size_t unit = 0;
        while (unit < KP_COUNT(units) && !kp_after(end, units[unit].name))
            unit++;
        if (unit == KP_COUNT(units))
            return false;
        total_ms += amount * units[unit].ms;
        text = end + strlen(units[unit].name);
        text += strspn(text, " ");
    }
    if (total_ms < 1 || total_ms > century_ms)
        return false;
    *out_ms = llround(total_ms);
    return true;
}

const char *kp_duration_text(kp_arena *arena, int64_t ms)
{
    if (ms >= 60000 && ms % 60000 == 0)
        return kp_sprintf(arena, "%" PRId64 "m", ms / 60000);
    return kp_sprintf(arena, "%gs", (double)ms / 1e3);
}

size_t kp_utf8_size(kp_str bytes)
{
    enum { LONGEST_BYTES = 4, LAST_CODE_POINT = 0x10ffff };
    unsigned long code = 0;
    int size = UTF8_getc((const unsigned char *)bytes.data,
                         bytes.size < LONGEST_BYTES ? (int)bytes.size : LONGEST_BYTES, &code);
    return size > 0 && code <= LAST_CODE_POINT ? (size_t)size : 0;
}

static bool has_byte_in(kp_str bytes, size_t at, char first, char last)
{
    return at < bytes.size && bytes.data[at] >= first && bytes.data[at] <= last;
}

size_t kp_ansi_size(kp_str bytes)
{
    if (!has_byte_in(bytes, 0, '\033', '\033'))
        return 0;
    size_t size = 1;
    if (has_byte_in(bytes, 1, ']',
                    ']')) { /* A title or a link, up to a bell or a further sequence. */
        while (size < bytes.size && !strchr("\a\033\r\n", bytes.data[size]))
            size++;
        return size + has_byte_in(bytes, size, '\a', '\a');
    }
    bool has_parameters = has_byte_in(bytes, 1, '[', '[');
    size += has_parameters;
    while (has_byte_in(bytes, size, ' ', has_parameters ? '?' : '/'))
        size++;
    return size + has_byte_in(bytes, size, '0', '~');
}

/* Whether a sequence is ESC [, parameters and a final letter, as colours and cursor moves are. */
static bool is_whole_control_sequence(kp_str sequence)
{
    return sequence.size > 2 && sequence.data[1] == '[' && sequence.data[sequence.size - 1] >= '@';
}

char *kp_printable(kp_arena *arena, kp_str bytes, bool keep_lines)
{
    kp_buf out = {.arena = arena};
    size_t at = 0;
    while (at < bytes.size && bytes.data[at] >= ' ' && bytes.data[at] <= '~')
        at++;
    kp_buf_reserve(&out, bytes.size);
    kp_buf_append(&out, (kp_str){bytes.data, at});
    while (at < bytes.size) {
        kp_str rest = {bytes.data + at, bytes.size - at};
        size_t size = kp_ansi_size(rest);
        /* Any other sequence is shown, disarmed, since it can hold text. */
        if (is_whole_control_sequence((kp_str){rest.data, size})) {
            at += size;
            continue;
        }
        size = kp_utf8_size(rest);
        unsigned char first = rest.data[0];
        bool c1_control = size == 2 && first == 0xc2 && (unsigned char)rest.data[1] < 0xa0;
        if (first == '\n' || first == '\t')
            kp_buf_putc(&out, keep_lines ? (char)first : ' ');
        else if (size && first >= ' ' && first != 0x7f && !c1_control)
            kp_buf_append(&out, (kp_str){rest.data, size});
        else if (first != '\r')
            kp_buf_puts(&out, "\uFFFD");
        at += size ? size : 1;
    }
    return out.data;
}

void kp_buf_reserve(kp_buf *buf, size_t more)
{
    if (buf->data && buf->size + more < buf->capacity)
        return;
    buf->capacity = 2 * buf->size + more + 1;
    char *larger = KP_NEW(buf->arena, char, buf->capacity);
    if (buf->data)
        memcpy(larger, buf->data, buf->size);
    buf->data = larger;
}

void kp_buf_append(kp_buf *buf, kp_str bytes)
{
    kp_buf_reserve(buf, bytes.size);
    if (bytes.size)
        memcpy(buf->data + buf->size, bytes.data, bytes.size);
    buf->size += bytes.size;
    buf->data[buf->size] = '\0';
}

void kp_buf_puts(kp_buf *buf, const char *text)
{
    kp_buf_append(buf, kp_str_of(text));
}

void kp_buf_putc(kp_buf *buf, char c)
{
    kp_buf_append(buf, (kp_str){&c, 1});
}

void kp_buf_vprintf(kp_buf *buf, const char *format, va_list args)
{
    va_list again;
    va_copy(again, args);
    char brief[256]; /* Most texts fit, and are then formatted only once. */
    int size = vsnprintf(brief, sizeof brief, format, args);
    if (size < (int)sizeof brief) {
        kp_buf_append(buf, (kp_str){brief, size > 0 ? (size_t)size : 0});
    } else {
        kp_buf_reserve(buf, (size_t)size);
        buf->size += (size_t)vsnprintf(buf->data + buf->size, (size_t)size + 1, format, again);
    }
    va_end(again);
}

void kp_buf_printf(kp_buf *buf, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    kp_buf_vprintf(buf, format, args);
    va_end(args);
}

void kp_buf_consume(kp_buf *buf, size_t size)
{
    if (size == 0)
        return;
    buf->size -= size;
    memmove(buf->data, buf->data + size, buf->size + 1);
}

const char *kp_buf_text(const kp_buf *buf)
{
    return buf->data ? buf->data : "";
}

kp_str kp_buf_str(const kp_buf *buf)
{
    return (kp_str){kp_buf_text(buf), buf->size};
}
