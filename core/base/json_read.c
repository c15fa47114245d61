#include "core/base/json_read.h"

#include <cJSON.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum { MAX_VALUES = 5000000, MAX_DEPTH = 64 };

static kp_status fail_at(kp_str text, size_t offset, const char *cause, kp_error *err)
{
    size_t line = 1, column = 1;
    for (size_t i = 0; i < offset && i < text.size; i++) {
        line += text.data[i] == '\n';
        column = text.data[i] == '\n' ? 1 : column + 1;
    }
    return kp_fail(err, KP_INVALID, "line %zu, column %zu: %s", line, column, cause);
}

/* Finds what cJSON would let through, misreport or spend unbounded memory on. */
static kp_status screen(kp_str text, kp_error *err)
{
    size_t values = 0;
    int depth = 0;
    bool in_string = false;
    for (size_t at = 0, size; at < text.size; at += size) {
        kp_str rest = {text.data + at, text.size - at};
        char c = rest.data[0];
        size = kp_utf8_size(rest);
        if (size == 0 || c == '\0')
            return fail_at(text, at, "this is not UTF-8 text", err);
        if (c == '"') {
            in_string = !in_string;
        } else if (in_string && c == '\\') {
            if (rest.size >= 6 && memcmp(rest.data, "\\u0000", 6) == 0)
                return fail_at(text, at, "a string holds a NUL", err);
            size = 2;
        } else if (!in_string) {
            depth += (c == '[' || c == '{') - (c == ']' || c == '}');
            values += c == ',' || c == '[' || c == '{';
        }
        if (depth > MAX_DEPTH)
            return fail_at(text, at, "JSON is nested more than 64 deep", err);
        if (values > MAX_VALUES)
            return kp_fail(err, KP_TOO_LARGE, "the JSON has more than %d values", MAX_VALUES);
    }
    if (in_string || depth > 0)
        return fail_at(text, text.size, "the JSON is cut short", err);
    return KP_OK;
}

static void delete_tree(void *root)
{
    cJSON_Delete(root);
}

kp_status kp_json_parse(const kp_json **out, kp_arena *arena, kp_str text, kp_error *err)
{
    if (text.size == 0)
        return kp_fail(err, KP_INVALID, "expected JSON, but there is nothing");
    KP_TRY(screen(text, err));
    const char *end = text.data;
    cJSON *root = cJSON_ParseWithLengthOpts(text.data, text.size, &end, false);
    size_t offset = (size_t)(end - text.data);
    if (!root)
        return fail_at(text, offset, "this is not valid JSON", err);
    kp_arena_defer(arena, delete_tree, root);
    while (offset < text.size && strchr(" \t\r\n", text.data[offset]))
        offset++;
    if (offset < text.size)
        return fail_at(text, offset, "more text follows the JSON", err);
    *out = root;
    return KP_OK;
}

const kp_json *kp_json_at(const kp_json *object, const char *dotted_path)
{
    size_t size = strcspn(dotted_path, ".");
    const kp_json *member = cJSON_IsObject(object) ? kp_json_first(object) : NULL;
    while (member && (strncmp(member->string, dotted_path, size) != 0 || member->string[size]))
        member = member->next;
    if (dotted_path[size])
        return kp_json_at(member, dotted_path + size + 1);
    return cJSON_IsNull(member) ? NULL : member;
}

const kp_json *kp_json_first(const kp_json *array_or_object)
{
    return array_or_object ? array_or_object->child : NULL;
}

const kp_json *kp_json_next(const kp_json *item)
{
    return item ? item->next : NULL;
}

const char *kp_json_name(const kp_json *member)
{
    return member ? member->string : NULL;
}

const char *kp_json_as_string(const kp_json *value)
{
    return cJSON_GetStringValue(value);
}

bool kp_json_as_number(double *out, const kp_json *value)
{
    if (!value || !cJSON_IsNumber(value) || !isfinite(value->valuedouble))
        return false;
    *out = value->valuedouble;
    return true;
}

const char *kp_json_as_text(kp_arena *arena, const kp_json *value)
{
    bool spelled = cJSON_IsNumber(value) || cJSON_IsBool(value);
    return spelled ? kp_json_text(arena, value) : kp_json_as_string(value);
}

void kp_json_copy(kp_writer *writer, const char *key, const kp_json *value)
{
    double number;
    if (cJSON_IsObject(value) || cJSON_IsArray(value)) {
        bool is_object = cJSON_IsObject(value);
        (is_object ? kp_write_object : kp_write_array)(writer, key);
        KP_JSON_EACH (item, value)
            kp_json_copy(writer, item->string, item);
        (is_object ? kp_write_object_end : kp_write_array_end)(writer);
    } else if (cJSON_IsBool(value)) {
        kp_write_bool(writer, key, cJSON_IsTrue(value));
    } else if (kp_json_as_number(&number, value)) {
        kp_write_number(writer, key, number);
    } else {
        kp_write_string(writer, key, kp_json_as_string(value));
    }
}

const char *kp_json_text(kp_arena *arena, const kp_json *value)
{
    kp_writer writer = kp_writer_new(arena);
    kp_json_copy(&writer, NULL, value);
    return kp_buf_text(&writer.text);
}

size_t kp_json_count(const kp_json *array_or_object)
{
    return (size_t)cJSON_GetArraySize(array_or_object);
}

kp_fields kp_fields_of(const kp_json *object, kp_error *err)
{
    kp_fields fields = {.object = object, .err = err};
    if (!cJSON_IsObject(object))
        kp_fields_fail(&fields, "expected a JSON object");
    return fields;
}

void kp_fields_fail(kp_fields *fields, const char *format, ...)
{
    if (fields->status != KP_OK)
        return;
    va_list args;
    va_start(args, format);
    vsnprintf(fields->err->message, sizeof fields->err->message, format, args);
    va_end(args);
    fields->status = KP_INVALID;
}

void kp_fields_only(kp_fields *fields, const char *const *known)
{
    if (fields->status != KP_OK)
        return;
    KP_JSON_EACH (member, fields->object)
        if (kp_word_index(member->string, known) < 0)
            kp_fields_fail(fields, "unknown field \"%s\"; the nearest known is \"%s\"",
                           member->string, kp_word_nearest(member->string, known));
}

static const kp_json *typed(kp_fields *fields, const char *path,
                            cJSON_bool (*is_type)(const cJSON *), const char *type)
{
    const kp_json *value = kp_json_at(fields->object, path);
    if (!value || is_type(value))
        return value;
    kp_fields_fail(fields, "\"%s\" must be %s", path, type);
    return NULL;
}

const char *kp_field_string(kp_fields *fields, const char *path, const char *fallback)
{
    const kp_json *value = typed(fields, path, cJSON_IsString, "a string");
    return value ? value->valuestring : fallback;
}

const char *kp_field_required(kp_fields *fields, const char *path)
{
    const char *text = kp_field_string(fields, path, "");
    if (!*text)
        kp_fields_fail(fields, "\"%s\" is required", path);
    return text;
}

int kp_field_choice(kp_fields *fields, const char *path, const char *const *choices, int fallback)
{
    const char *word = kp_field_string(fields, path, NULL);
    int index = fallback;
    if (word && fields->status == KP_OK)
        fields->status = kp_word_choose(&index, path, word, choices, fields->err);
    return fields->status == KP_OK ? index : fallback;
}

double kp_field_number(kp_fields *fields, const char *path, double fallback)
{
    const kp_json *value = kp_json_at(fields->object, path);
    if (value && !kp_json_as_number(&fallback, value))
        kp_fields_fail(fields, "\"%s\" must be a finite number", path);
    return fallback;
}

int64_t kp_field_int(kp_fields *fields, const char *path, int64_t fallback)
{
    double number = kp_field_number(fields, path, (double)fallback);
    if (number == floor(number) && fabs(number) <= 0x1p53)
        return (int64_t)number;
    kp_fields_fail(fields, "\"%s\" must be a whole number", path);
    return fallback;
}

bool kp_field_bool(kp_fields *fields, const char *path, bool fallback)
{
    const kp_json *value = typed(fields, path, cJSON_IsBool, "true or false");
    return value ? cJSON_IsTrue(value) : fallback;
}

const kp_json *kp_field_array(kp_fields *fields, const char *path)
{
    return typed(fields, path, cJSON_IsArray, "an array");
}

const kp_json *kp_field_object(kp_fields *fields, const char *path)
{
    return typed(fields, path, cJSON_IsObject, "an object");
}
