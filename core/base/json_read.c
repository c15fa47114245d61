#include "core/base/json_read.h"

#include <cjson/cJSON.h>
#include <math.h>
#include <stdio.h>

enum { BOOL_TYPES = cJSON_True | cJSON_False, CONTAINER_TYPES = cJSON_Array | cJSON_Object };

/* A kp_json is a cJSON under another name, so that callers need not see the library. */
static const cJSON *node(const kp_json *value)
{
    return (const cJSON *)value;
}

/* Each of cJSON's types is one bit. */
static bool is(const kp_json *value, int types)
{
    return value && node(value)->type & types;
}

const kp_json *kp_json_at(const kp_json *object, const char *dotted_path)
{
    KP_JSON_EACH (member, is(object, cJSON_Object) ? object : NULL) {
        const char *name = node(member)->string, *path = dotted_path;
        while (*name && *name == *path && *path != '.')
            name++, path++;
        if (!*name && *path == '.')
            return kp_json_at(member, path + 1);
        if (!*name && !*path)
            return is(member, cJSON_NULL) ? NULL : member;
    }
    return NULL;
}

const kp_json *kp_json_first(const kp_json *array_or_object)
{
    return array_or_object ? (const kp_json *)node(array_or_object)->child : NULL;
}

const kp_json *kp_json_next(const kp_json *item)
{
    return item ? (const kp_json *)node(item)->next : NULL;
}

const char *kp_json_name(const kp_json *member)
{
    return member ? node(member)->string : NULL;
}

const char *kp_json_as_string(const kp_json *value)
{
    return is(value, cJSON_String) ? node(value)->valuestring : NULL;
}

bool kp_json_as_number(double *out, const kp_json *value)
{
    if (!is(value, cJSON_Number) || !isfinite(node(value)->valuedouble))
        return false;
    *out = node(value)->valuedouble;
    return true;
}

const char *kp_json_as_text(kp_arena *arena, const kp_json *value)
{
    bool spelled = is(value, cJSON_Number | BOOL_TYPES);
    return spelled ? kp_json_text(arena, value) : kp_json_as_string(value);
}

void kp_json_copy(kp_writer *writer, const char *key, const kp_json *value)
{
    double number;
    if (is(value, CONTAINER_TYPES)) {
        bool is_object = is(value, cJSON_Object);
        (is_object ? kp_write_object : kp_write_array)(writer, key);
        KP_JSON_EACH (item, value)
            kp_json_copy(writer, kp_json_name(item), item);
        (is_object ? kp_write_object_end : kp_write_array_end)(writer);
    } else if (is(value, BOOL_TYPES)) {
        kp_write_bool(writer, key, is(value, cJSON_True));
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

bool kp_json_is_nan(const kp_json *value)
{
    return is(value, cJSON_NULL) && isnan(node(value)->valuedouble);
}

bool kp_json_is_array(const kp_json *value)
{
    return is(value, cJSON_Array);
}

bool kp_json_is_object(const kp_json *value)
{
    return is(value, cJSON_Object);
}

size_t kp_json_count(const kp_json *array_or_object)
{
    return (size_t)cJSON_GetArraySize(node(array_or_object));
}

kp_fields kp_fields_of(const kp_json *object, kp_error *err)
{
    kp_fields fields = {.object = object, .err = err};
    if (!is(object, cJSON_Object))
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
        if (kp_word_index(kp_json_name(member), known) < 0)
            kp_fields_fail(fields, "unknown field \"%s\"; the nearest known is \"%s\"",
                           kp_json_name(member), kp_word_nearest(kp_json_name(member), known));
}

static const kp_json *typed(kp_fields *fields, const char *path, int types, const char *type_name)
{
    const kp_json *value = kp_json_at(fields->object, path);
    if (!value || is(value, types))
        return value;
    kp_fields_fail(fields, "\"%s\" must be %s", path, type_name);
    return NULL;
}

const char *kp_field_string(kp_fields *fields, const char *path, const char *fallback)
{
    const kp_json *value = typed(fields, path, cJSON_String, "a string");
    return value ? node(value)->valuestring : fallback;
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
    const kp_json *value = typed(fields, path, BOOL_TYPES, "true or false");
    return value ? is(value, cJSON_True) : fallback;
}

const kp_json *kp_field_array(kp_fields *fields, const char *path)
{
    return typed(fields, path, cJSON_Array, "an array");
}

const kp_json *kp_field_object(kp_fields *fields, const char *path)
{
    return typed(fields, path, cJSON_Object, "an object");
}
