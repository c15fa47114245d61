/* The parsing half of json_read.h. */
#include "core/base/json_read.h"

#include <cJSON.h>
#include <string.h>
#include <strings.h>

enum { MAX_VALUES = 5000000, MAX_DEPTH = 64 };

typedef struct {
    size_t line, column;
} place;

static place advance(place at, kp_str text)
{
    for (size_t i = 0; i < text.size; i++)
        at = text.data[i] == '\n' ? (place){at.line + 1, 1} : (place){at.line, at.column + 1};
    return at;
}

static kp_status fail_in(place at, const char *cause, kp_error *err)
{
    return kp_fail(err, KP_INVALID, "line %zu, column %zu: %s", at.line, at.column, cause);
}

static kp_status fail_at(kp_str text, size_t offset, const char *cause, kp_error *err)
{
    return fail_in(advance((place){1, 1}, (kp_str){text.data, offset}), cause, err);
}

/* One value's place in a text, which `screen` finds. */
typedef struct {
    size_t start, end;
    bool lenient;     /* Bare NaN and Infinity are taken. */
    kp_buf respelled; /* The value up to `copied`, with null for them. Empty if there are none. */
    size_t copied;
} extent;

static bool is_blank(char c)
{
    return c == ' ' || c == '\t' || c == '\r' || c == '\n';
}

/* Python and Google Benchmark write these words, and so does printf. Gives the size to skip. */
static size_t respell_non_finite(extent *value, kp_str text, size_t at)
{
    static const char *const words[] = {"infinity", "inf", "nan"};
    size_t from = at - (text.data[at - 1] == '-');
    for (size_t i = 0; i < KP_COUNT(words); i++) {
        size_t size = strlen(words[i]);
        if (size > text.size - at || strncasecmp(text.data + at, words[i], size) != 0)
            continue;
        kp_buf_append(&value->respelled, (kp_str){text.data + value->copied, from - value->copied});
        kp_buf_puts(&value->respelled, "null");
        value->copied = at + size;
        return size;
    }
    return 1;
}

/* Moves `*offset` from a string's opening quote to past its closing one. */
static kp_status screen_string(size_t *offset, kp_str text, kp_error *err)
{
    for (size_t at = *offset + 1, size; at < text.size; at += size) {
        kp_str rest = {text.data + at, text.size - at};
        char c = rest.data[0];
        size = c & 0x80 ? kp_utf8_size(rest) : c == '\\' ? 2 : 1;
        if (c == '"') {
            *offset = at + 1;
            return KP_OK;
        }
        if (size == 0 || c == '\0')
            return fail_at(text, at, "this is not UTF-8 text", err);
        if (c == '\\' && rest.size >= 6 && memcmp(rest.data, "\\u0000", 6) == 0)
            return fail_at(text, at, "a string holds a NUL", err);
    }
    return fail_at(text, text.size, "the JSON is cut short", err);
}

/* Finds the value's end, and what cJSON would let through, misreport or spend unbounded memory on.
 */
static kp_status screen(extent *value, kp_str text, kp_error *err)
{
    size_t values = 0, at = value->start;
    int depth = 0;
    while (at < text.size) {
        char c = text.data[at];
        if (c == '"') {
            KP_TRY(screen_string(&at, text, err));
            continue;
        }
        size_t size = c & 0x80 ? kp_utf8_size((kp_str){text.data + at, text.size - at}) : 1;
        if (size == 0 || c == '\0')
            return fail_at(text, at, "this is not UTF-8 text", err);
        depth += (c == '[' || c == '{') - (c == ']' || c == '}');
        values += c == ',' || c == '[' || c == '{';
        if (depth > MAX_DEPTH)
            return fail_at(text, at, "JSON is nested more than 64 deep", err);
        bool is_word = value->lenient && (c == 'N' || c == 'n' || c == 'I' || c == 'i');
        at += is_word ? respell_non_finite(value, text, at) : size;
        if (values > MAX_VALUES)
            return kp_fail(err, KP_TOO_LARGE, "the JSON has more than %d values", MAX_VALUES);
        if (depth == 0 && (c == ']' || c == '}'))
            break;
    }
    value->end = at;
    return depth > 0 ? fail_at(text, text.size, "the JSON is cut short", err) : KP_OK;
}

static void delete_tree(void *root)
{
    cJSON_Delete(root);
}

/* Leaves `value->end` where the value ends. */
static kp_status parse(const kp_json **out, kp_arena *arena, extent *value, kp_str text,
                       kp_error *err)
{
    KP_TRY(screen(value, text, err));
    if (value->respelled.size) {
        kp_buf_append(&value->respelled,
                      (kp_str){text.data + value->copied, value->end - value->copied});
    }
    kp_str json = value->respelled.size
                      ? kp_buf_str(&value->respelled)
                      : (kp_str){text.data + value->start, value->end - value->start};
    const char *end = json.data;
    cJSON *root = cJSON_ParseWithLengthOpts(json.data, json.size, &end, false);
    size_t size = (size_t)(end - json.data);
    if (!root) {
        place start = advance((place){1, 1}, (kp_str){text.data, value->start});
        return fail_in(advance(start, (kp_str){json.data, size}), "this is not valid JSON", err);
    }
    kp_arena_defer(arena, delete_tree, root);
    if (!value->respelled.size)
        value->end = value->start + size;
    *out = root;
    return KP_OK;
}

kp_status kp_json_parse(const kp_json **out, kp_arena *arena, kp_str text, kp_error *err)
{
    if (text.size == 0)
        return kp_fail(err, KP_INVALID, "expected JSON, but there is nothing");
    extent value = {0};
    const kp_json *root;
    KP_TRY(parse(&root, arena, &value, text, err));
    while (value.end < text.size && is_blank(text.data[value.end]))
        value.end++;
    if (value.end < text.size)
        return fail_at(text, value.end, "more text follows the JSON", err);
    *out = root;
    return KP_OK;
}

kp_status kp_json_parse_within(const kp_json **out, size_t *offset, kp_arena *arena, kp_str text,
                               kp_error *err)
{
    kp_arena scratch = {0};
    extent value = {
        .start = *offset, .copied = *offset, .lenient = true, .respelled.arena = &scratch};
    kp_status status = parse(out, arena, &value, text, err);
    kp_arena_free(&scratch);
    KP_TRY(status);
    *offset = value.end;
    while (value.end < text.size && is_blank(text.data[value.end]))
        value.end++;
    /* Then a stray bracket has closed it early, and the rest would be lost. */
    if (value.end < text.size && strchr(",]}", text.data[value.end]))
        return fail_at(text, value.end, "this is not valid JSON", err);
    return KP_OK;
}
