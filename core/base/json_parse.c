/* The parsing half of json_read.h: one pass, into the arena, at 32 bytes for a value. */
#include "core/base/json_value.h"

#include <ctype.h>
#include <endian.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { USUAL_MOST_VALUES = 5000000, MAX_DEPTH = 64, MAX_NUMBER_BYTES = 400, MOST_IN_BLOCK = 4096 };

typedef struct {
    const char *start, *at, *end;
    size_t most_values;
    bool lenient; /* Bare NaN and Infinity are taken. */
    kp_arena *arena;
    kp_error *err;
    size_t values;
    kp_json *spare_values; /* This and the next are the unused ends of the latest blocks. */
    char *spare_text;
    size_t spare_value_count, spare_text_bytes;
} parser;

static kp_status fail(const parser *p, const char *cause)
{
    size_t line = 1, column = 1;
    for (const char *c = p->start; c < p->at; c++) {
        line += *c == '\n';
        column = *c == '\n' ? 1 : column + 1;
    }
    return kp_fail(p->err, KP_INVALID, "line %zu, column %zu: %s", line, column, cause);
}

static kp_status fail_cut_short(parser *p)
{
    p->at = p->end;
    return fail(p, "the JSON is cut short");
}

/* If only the rest of a word or number follows, the text was cut within it. */
static kp_status fail_unexpected(parser *p)
{
    const char *rest = p->at;
    while (rest < p->end && (isalnum((unsigned char)*rest) || (*rest && strchr("+-.", *rest))))
        rest++;
    while (rest < p->end && isspace((unsigned char)*rest))
        rest++;
    if (rest == p->end && p->values > 1)
        return fail_cut_short(p);
    bool is_text = p->at == p->end || (*p->at && kp_utf8_size((kp_str){p->at, p->end - p->at}));
    return fail(p, is_text ? "this is not valid JSON" : "this is not UTF-8 text");
}

/* Moves to the next character that is no blank, and gives it; NUL at the end. */
static char peek(parser *p)
{
    const char *at = p->at;
    while (at < p->end && (*at == ' ' || *at == '\n' || *at == '\t' || *at == '\r'))
        at++;
    p->at = at;
    return at < p->end ? *at : '\0';
}

static bool take(parser *p, char c)
{
    bool is_next = peek(p) == c;
    p->at += is_next;
    return is_next;
}

static bool take_word(parser *p, const char *word)
{
    size_t size = strlen(word);
    bool is_next = size <= (size_t)(p->end - p->at) &&
                   (p->lenient ? strncasecmp : strncmp)(p->at, word, size) == 0;
    p->at += is_next ? size : 0;
    return is_next;
}

/* Blocks grow with the text, so that a small one costs little. */
static size_t block_size(const parser *p)
{
    return p->values < MOST_IN_BLOCK ? p->values + 4 : MOST_IN_BLOCK;
}

static kp_json *new_value(parser *p)
{
    if (p->spare_value_count == 0) {
        p->spare_value_count = block_size(p);
        p->spare_values = KP_NEW(p->arena, kp_json, p->spare_value_count);
    }
    p->values++;
    p->spare_value_count--;
    return p->spare_values++;
}

static char *new_text(parser *p, size_t bytes)
{
    if (!p->spare_text || bytes > p->spare_text_bytes) {
        p->spare_text_bytes = bytes + 16 * block_size(p);
        p->spare_text = KP_NEW(p->arena, char, p->spare_text_bytes);
    }
    p->spare_text_bytes -= bytes;
    p->spare_text += bytes;
    return p->spare_text - bytes;
}

/* Takes \uXXXX, or gives -1. It stops at the string's closing quote, which is no digit. */
static long take_code_unit(parser *p)
{
    char digits[5] = {0};
    if (p->at[0] != '\\' || p->at[1] != 'u')
        return -1;
    for (int i = 0; i < 4; i++)
        if (!isxdigit((unsigned char)(digits[i] = p->at[2 + i])))
            return -1;
    p->at += 6;
    return strtol(digits, NULL, 16);
}

static kp_status unescape(char **to, parser *p)
{
    static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
    const char *start = p->at, *letter = memchr(letters, start[1], sizeof letters - 1);
    if (letter) {
        *(*to)++ = meanings[letter - letters];
        p->at += 2;
        return KP_OK;
    }
    long code = take_code_unit(p), low = code >> 10 == 0xd800 >> 10 ? take_code_unit(p) : 0;
    if (low >= 0xdc00 && low <= 0xdfff)
        code = 0x10000 + ((code & 0x3ff) << 10 | (low & 0x3ff));
    if (code <= 0 || (code >= 0xd800 && code <= 0xdfff)) {
        p->at = start;
        return fail(p, code ? "this is not valid JSON" : "a string holds a NUL");
    }
    static const unsigned char leads[] = {0, 0xc0, 0xe0, 0xf0};
    int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    *(*to)++ = (char)(leads[more] | code >> 6 * more);
    while (more-- > 0)
        *(*to)++ = (char)(0x80 | (code >> 6 * more & 0x3f));
    return KP_OK;
}

static bool is_plain(char c)
{
    return (signed char)c >= ' ' && c != '"' && c != '\\';
}

/* Passes printable ASCII that is no quote or backslash, eight bytes at a time. */
static const char *after_plain(const char *at, const char *end)
{
    const uint64_t ones = 0x0101010101010101U;
    for (uint64_t word; end - at >= 8; at += 8) {
        memcpy(&word, at, 8);
        word = le64toh(word);
        uint64_t stops = (word | (word - ones * ' ') | ((word ^ ones * '"') - ones) |
                          ((word ^ ones * '\\') - ones)) &
                         ones * 0x80;
        if (stops)
            return at + __builtin_ctzll(stops) / 8;
    }
    while (at < end && is_plain(*at))
        at++;
    return at;
}

/* Moves to the string's closing quote. */
static kp_status find_quote(bool *out_has_escapes, parser *p)
{
    for (const char *at = p->at;;) {
        p->at = at = after_plain(at, p->end);
        kp_str rest = {at, (size_t)(p->end - at)};
        if (rest.size && *at == '"')
            return KP_OK;
        size_t size = kp_utf8_size(rest);
        if (rest.size <= 1 || (size == 0 && rest.size < 4 && !memchr(at, '"', rest.size)))
            return fail_cut_short(p);
        if (size == 0 || *at == '\0')
            return fail(p, "this is not UTF-8 text");
        if (*at == '\n')
            return fail(p, "a string is cut short");
        *out_has_escapes |= *at == '\\';
        at += *at == '\\' ? 2 : size;
    }
}

/* The opening quote has been taken. */
static kp_status parse_string(const char **out, parser *p)
{
    const char *start = p->at;
    bool has_escapes = false;
    KP_TRY(find_quote(&has_escapes, p));
    const char *quote = p->at;
    char *to = new_text(p, (size_t)(quote - start) + 1);
    *out = to;
    if (!has_escapes)
        memcpy(to, start, (size_t)(quote - start));
    for (p->at = has_escapes ? start : quote; p->at < quote;) {
        if (*p->at == '\\')
            KP_TRY(unescape(&to, p));
        else
            *to++ = *p->at++;
    }
    p->at++;
    return KP_OK;
}

static bool continues_number(char c)
{
    return (c >= '0' && c <= '9') || c == '.' || c == '-' || c == '+' || c == 'e' || c == 'E';
}

/* A plain decimal of up to 15 digits is a quotient of two exact doubles, so dividing rounds it as
 * strtod would. */
static bool take_short_decimal(double *out, parser *p)
{
    static const double tens[] = {1,   1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                  1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
    const char *at = p->at, *point = NULL;
    uint64_t whole = 0;
    for (; at < p->end; at++) {
        if (*at >= '0' && *at <= '9')
            whole = 10 * whole + (uint64_t)(*at - '0');
        else if (*at == '.' && !point)
            point = at;
        else
            break;
    }
    size_t digits = (size_t)(at - p->at) - (point != NULL);
    if (digits == 0 || digits >= KP_COUNT(tens) || (at < p->end && continues_number(*at)))
        return false;
    *out = (double)whole / tens[point ? at - point - 1 : 0];
    p->at = at;
    return true;
}

static bool take_number(double *out, parser *p)
{
    if (take_short_decimal(out, p))
        return true;
    char text[MAX_NUMBER_BYTES + 1], *end;
    size_t size = 0;
    for (; size < MAX_NUMBER_BYTES && p->at + size < p->end && continues_number(p->at[size]);
         size++)
        text[size] = p->at[size];
    text[size] = '\0';
    *out = strtod(text, &end);
    if (size == 0 || *end)
        return false;
    p->at += size;
    return true;
}

/* Python and Google Benchmark write these words, and so does printf. */
static bool take_non_finite(parser *p)
{
    static const char *const words[] = {"infinity", "-infinity", "inf", "-inf", "nan", "-nan"};
    for (size_t i = 0; p->lenient && i < KP_COUNT(words); i++)
        if (take_word(p, words[i]))
            return true;
    return false;
}

static kp_status parse_value(kp_json *value, parser *p, int depth);

static kp_status parse_items(kp_json *container, parser *p, int depth)
{
    if (depth > MAX_DEPTH)
        return fail(p, "JSON is nested more than 64 deep");
    bool is_object = *p->at++ == '{';
    char closer = is_object ? '}' : ']';
    container->type = is_object ? JSON_OBJECT : JSON_ARRAY;
    if (take(p, closer))
        return KP_OK;
    const kp_json **link = &container->first;
    do {
        if (p->values == p->most_values)
            return kp_fail(p->err, KP_TOO_LARGE, "the JSON has more than %zu values",
                           p->most_values);
        kp_json *item = new_value(p);
        *link = item;
        link = &item->next;
        container->count++;
        if (is_object) {
            KP_TRY(take(p, '"') ? parse_string(&item->name, p) : fail_unexpected(p));
            item->initial = *item->name;
            KP_TRY(take(p, ':') ? KP_OK : fail_unexpected(p));
        }
        KP_TRY(parse_value(item, p, depth));
    } while (take(p, ','));
    return take(p, closer) ? KP_OK : fail_unexpected(p);
}

static kp_status parse_value(kp_json *value, parser *p, int depth)
{
    char c = peek(p);
    if (c == '{' || c == '[')
        return parse_items(value, p, depth + 1);
    if (take(p, '"')) {
        value->type = JSON_STRING;
        return parse_string(&value->string, p);
    }
    if (take_number(&value->number, p)) {
        value->type = JSON_NUMBER;
    } else if (take_word(p, "true") || take_word(p, "false")) {
        value->type = JSON_BOOL;
        value->truth = tolower((unsigned char)c) == 't';
    } else if (!take_word(p, "null") && !take_non_finite(p)) {
        return fail_unexpected(p);
    }
    return KP_OK;
}

static parser parser_of(kp_arena *arena, kp_str text, size_t offset, kp_error *err)
{
    return (parser){text.data,
                    text.data + offset,
                    text.data + text.size,
                    .arena = arena,
                    .most_values = USUAL_MOST_VALUES,
                    .err = err};
}

kp_status kp_json_parse(const kp_json **out, kp_arena *arena, kp_str text, kp_error *err)
{
    return kp_json_parse_up_to(out, arena, text, USUAL_MOST_VALUES, err);
}

kp_status kp_json_parse_up_to(const kp_json **out, kp_arena *arena, kp_str text, size_t most_values,
                              kp_error *err)
{
    if (text.size == 0)
        return kp_fail(err, KP_INVALID, "expected JSON, but there is nothing");
    parser p = parser_of(arena, text, 0, err);
    p.most_values = most_values;
    take_word(&p, "\xef\xbb\xbf");
    kp_json *root = new_value(&p);
    KP_TRY(parse_value(root, &p, 0));
    peek(&p);
    if (p.at < p.end)
        return fail(&p, "more text follows the JSON");
    *out = root;
    return KP_OK;
}

kp_status kp_json_parse_within(const kp_json **out, size_t *offset, kp_arena *arena, kp_str text,
                               kp_error *err)
{
    parser p = parser_of(arena, text, *offset, err);
    p.lenient = true;
    kp_json *root = new_value(&p);
    KP_TRY(parse_value(root, &p, 0));
    *offset = (size_t)(p.at - p.start);
    /* Then a stray bracket has closed it early, and the rest would be lost. */
    char next = peek(&p);
    if (next == ',' || next == ']' || next == '}')
        return fail(&p, "this is not valid JSON");
    *out = root;
    return KP_OK;
}
