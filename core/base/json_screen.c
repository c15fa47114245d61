#include "core/base/json_screen.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MAX_DEPTH = 64, MAX_NUMBER_BYTES = 400, CJSON_NUMBER_BYTES = 63 };
#define NOT_UTF8 "this is not UTF-8 text"

typedef struct {
    kp_json_input input;
    size_t at;
    size_t values;
    int depth;
    kp_buf respelled; /* Empty until a word is respelled; then the value, up to `copied`. */
    size_t copied;
    kp_buf nulls;
} screen;

static kp_str rest_of(kp_str text, size_t offset)
{
    return (kp_str){text.data + offset, text.size - offset};
}

size_t kp_json_skip_blanks(kp_str text, size_t offset)
{
    for (; offset < text.size; offset++) {
        char c = text.data[offset];
        if (c != ' ' && c != '\n' && c != '\t' && c != '\r')
            break;
    }
    return offset;
}

static bool is_in_number(char c)
{
    return (c >= '0' && c <= '9') || c == '.' || c == '-' || c == '+' || c == 'e' || c == 'E';
}

static bool is_in_word(char c)
{
    return is_in_number(c) || isalpha((unsigned char)c);
}

static const char *cut_short(screen *s)
{
    s->at = s->input.text.size;
    return KP_JSON_CUT_SHORT;
}

/* cJSON reads \u with anything but four hex digits as \u0000, which would end the C string. */
static const char *flaw_of_unicode_escape(kp_str escape)
{
    const size_t size = strlen("\\u0000");
    for (size_t i = 2; i < size && i < escape.size; i++)
        if (!isxdigit((unsigned char)escape.data[i]))
            return KP_JSON_INVALID;
    bool is_nul = escape.size >= size && memcmp(escape.data, "\\u0000", size) == 0;
    return is_nul ? "a string holds a NUL" : NULL;
}

static size_t skip_plain_ascii(kp_str text, size_t offset)
{
    for (; offset < text.size; offset++) {
        signed char c = (signed char)text.data[offset];
        if (c < ' ' || c == '"' || c == '\\')
            break;
    }
    return offset;
}

/* Each pass_ function moves past one token and gives NULL, or moves to a flaw and gives that. */
static const char *pass_string(screen *s)
{
    for (s->at++;;) {
        s->at = skip_plain_ascii(s->input.text, s->at);
        kp_str rest = rest_of(s->input.text, s->at);
        if (rest.size && rest.data[0] == '"') {
            s->at++;
            return NULL;
        }
        size_t size = kp_utf8_size(rest);
        bool ends_in_character = size == 0 && rest.size < 4 && !memchr(rest.data, '"', rest.size);
        if (rest.size <= 1 || ends_in_character)
            return cut_short(s);
        if (size == 0 || rest.data[0] == '\0')
            return NOT_UTF8;
        if (rest.data[0] == '\n')
            return "a string is cut short";
        bool is_escape = rest.data[0] == '\\';
        const char *flaw = is_escape && rest.data[1] == 'u' ? flaw_of_unicode_escape(rest) : NULL;
        if (flaw)
            return flaw;
        s->at += is_escape ? 2 : size;
    }
}

/* For a number that cJSON refuses: one that starts with + or a point, or is very long. */
static const char *spelling_of_number(char room[MAX_NUMBER_BYTES + 1], kp_str word)
{
    if (word.size > MAX_NUMBER_BYTES)
        return NULL;
    memcpy(room, word.data, word.size);
    room[word.size] = '\0';
    char *end;
    double number = strtod(room, &end);
    if (*end)
        return NULL;
    snprintf(room, MAX_NUMBER_BYTES + 1, "%.17g", number);
    return isinf(number) ? "1e999" : room;
}

static const char *spelling_of_word(kp_str word, bool lenient)
{
    /* Python, Google Benchmark and printf write the words after the first three. */
    static const char *const words[][2] = {
        {"true", "true"},     {"false", "false"}, {"null", "null"},
        {"nan", "null"},      {"-nan", "null"},   {"inf", "null"},
        {"infinity", "null"}, {"-inf", "null"},   {"-infinity", "null"}};
    for (size_t i = 0; i < (lenient ? KP_COUNT(words) : 3); i++)
        if (strlen(words[i][0]) == word.size &&
            (lenient ? strncasecmp : strncmp)(word.data, words[i][0], word.size) == 0)
            return words[i][1];
    return NULL;
}

static void copy_up_to(screen *s, size_t end)
{
    kp_buf_append(&s->respelled, (kp_str){s->input.text.data + s->copied, end - s->copied});
}

static void respell(screen *s, kp_str word, const char *spelling)
{
    copy_up_to(s, s->at);
    kp_buf_puts(&s->respelled, spelling);
    s->copied = s->at + word.size;
}

/* A word is a number, true, false or null. */
static const char *pass_word(screen *s)
{
    kp_str rest = rest_of(s->input.text, s->at), word = {rest.data, 0};
    while (word.size < rest.size && is_in_number(rest.data[word.size]))
        word.size++;
    size_t number_size = word.size;
    while (word.size < rest.size && is_in_word(rest.data[word.size]))
        word.size++;
    if (word.size == 0)
        return rest.data[0] && kp_utf8_size(rest) ? KP_JSON_INVALID : NOT_UTF8;
    if (s->depth > 0 && kp_json_skip_blanks(rest, word.size) == rest.size)
        return cut_short(s);

    bool is_number = word.size == number_size;
    bool starts_as_in_json = word.data[0] == '-' || isdigit((unsigned char)word.data[0]);
    if (!is_number || !starts_as_in_json || word.size > CJSON_NUMBER_BYTES) {
        char room[MAX_NUMBER_BYTES + 1];
        const char *spelling =
            is_number ? spelling_of_number(room, word) : spelling_of_word(word, s->input.lenient);
        if (!spelling)
            return KP_JSON_INVALID;
        if (strlen(spelling) != word.size || memcmp(spelling, word.data, word.size) != 0)
            respell(s, word, spelling);
        if (kp_equal(spelling, "null"))
            kp_buf_putc(&s->nulls, (char)(tolower((unsigned char)word.data[word.size - 1]) == 'n'));
    }
    s->at += word.size;
    return NULL;
}

static const char *pass_token(screen *s)
{
    kp_str text = s->input.text;
    if (s->at == text.size)
        return s->depth > 0 ? KP_JSON_CUT_SHORT : KP_JSON_INVALID;
    switch (text.data[s->at]) {
    case '"':
        s->values++;
        return pass_string(s);
    case '[':
    case '{':
        s->values++;
        if (++s->depth > MAX_DEPTH)
            return "JSON is nested more than 64 deep";
        break;
    case ']':
    case '}':
        s->depth--;
        break;
    case ':':
        s->values -= s->values > 0; /* The string before it was a name. */
        break;
    case ',':
        /* cJSON refuses a comma before } too, but names the place after the brace. */
        s->at = kp_json_skip_blanks(text, s->at + 1);
        return s->at < text.size && text.data[s->at] == '}' ? KP_JSON_INVALID : NULL;
    default:
        s->values++;
        return pass_word(s);
    }
    s->at++;
    return NULL;
}

static screen screen_of(kp_arena *arena, kp_json_input input)
{
    return (screen){input, .at = input.start, .respelled.arena = arena, .copied = input.start,
                    .nulls.arena = arena};
}

kp_status kp_json_screen(kp_json_screened *out, kp_arena *arena, kp_json_input input, kp_error *err)
{
    screen s = screen_of(arena, input);
    size_t token;
    do {
        token = s.at = kp_json_skip_blanks(input.text, s.at);
        out->flaw = pass_token(&s);
        if (s.values > input.most_values)
            return kp_fail(err, KP_TOO_LARGE, "the JSON has more than %zu values",
                           input.most_values);
    } while (!out->flaw && s.depth > 0);

    out->end = s.at;
    out->nulls = s.nulls;
    size_t json_end = out->flaw ? token + (token < input.text.size) : s.at;
    out->json = (kp_str){input.text.data + input.start, json_end - input.start};
    if (s.respelled.size) {
        copy_up_to(&s, json_end);
        out->json = kp_buf_str(&s.respelled);
    }
    return KP_OK;
}

size_t kp_json_offset_in_text(kp_arena *arena, kp_json_input input, size_t in_json)
{
    screen s = screen_of(arena, input);
    for (;;) {
        size_t token = s.at = kp_json_skip_blanks(input.text, s.at);
        if (pass_token(&s))
            return token;
        size_t end_in_json = s.respelled.size + (s.at - s.copied);
        if (end_in_json > in_json)
            return is_in_word(input.text.data[token]) ? token : s.at - (end_in_json - in_json);
    }
}
