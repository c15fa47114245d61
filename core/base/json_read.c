#include "core/base/json_read.h"

#include <cJSON.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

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

bool kp_json_is_array(const kp_json *value)
{
    return cJSON_IsArray(value);
}

bool kp_json_is_object(const kp_json *value)
{
    return cJSON_IsObject(value);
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
