#include "core/base/json_read.h"

#include "core/base/json_value.h"

#include <math.h>
#include <stdio.h>

static bool is(const kp_json *value, json_type type)
{
    return value && value->type == type;
}

const kp_json *kp_json_at(const kp_json *object, const char *dotted_path)
{
    KP_JSON_EACH (member, is(object, JSON_OBJECT) ? object : NULL) {
        if (member->initial != *dotted_path)
            continue;
        const char *name = member->name, *path = dotted_path;
        while (*name && *name == *path && *path != '.')
            name++, path++;
        if (!*name && *path == '.')
            return kp_json_at(member, path + 1);
        if (!*name && !*path)
            return is(member, JSON_NULL) ? NULL : member;
    }
    return NULL;
}

const kp_json *kp_json_first(const kp_json *array_or_object)
{
    return array_or_object && array_or_object->count ? array_or_object->first : NULL;
}

const kp_json *kp_json_next(const kp_json *item)
{
    return item ? item->next : NULL;
}

const char *kp_json_name(const kp_json *member)
{
    return member ? member->name : NULL;
}

const char *kp_json_as_string(const kp_json *value)
{
    return is(value, JSON_STRING) ? value->string : NULL;
}

bool kp_json_as_number(double *out, const kp_json *value)
{
    if (!is(value, JSON_NUMBER) || !isfinite(value->number))
        return false;
    *out = value->number;
    return true;
}

const char *kp_json_as_text(kp_arena *arena, const kp_json *value)
{
    bool spelled = is(value, JSON_NUMBER) || is(value, JSON_BOOL);
    return spelled ? kp_json_text(arena, value) : kp_json_as_string(value);
}

void kp_json_copy(kp_writer *writer, const char *key, const kp_json *value)
{
    double number;
    if (is(value, JSON_OBJECT) || is(value, JSON_ARRAY)) {
        bool is_object = is(value, JSON_OBJECT);
        (is_object ? kp_write_object : kp_write_array)(writer, key);
        KP_JSON_EACH (item, value)
            kp_json_copy(writer, item->name, item);
        (is_object ? kp_write_object_end : kp_write_array_end)(writer);
    } else if (is(value, JSON_BOOL)) {
        kp_write_bool(writer, key, value->truth);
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
    return is(value, JSON_ARRAY);
}

bool kp_json_is_object(const kp_json *value)
{
    return is(value, JSON_OBJECT);
}

size_t kp_json_count(const kp_json *array_or_object)
{
    return array_or_object ? array_or_object->count : 0;
}

kp_fields kp_fields_of(const kp_json *object, kp_error *err)
{
    kp_fields fields = {.object = object, .err = err};
    if (!is(object, JSON_OBJECT))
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
        if (kp_word_index(member->name, known) < 0)
            kp_fields_fail(fields, "unknown field \"%s\"; the nearest known is \"%s\"",
                           member->name, kp_word_nearest(member->name, known));
}

static const kp_json *typed(kp_fields *fields, const char *path, json_type type,
                            const char *type_name)
{
    const kp_json *value = kp_json_at(fields->object, path);
    if (!value || value->type == type)
        return value;
    kp_fields_fail(fields, "\"%s\" must be %s", path, type_name);
    return NULL;
}

const char *kp_field_string(kp_fields *fields, const char *path, const char *fallback)
{
    const kp_json *value = typed(fields, path, JSON_STRING, "a string");
    return value ? value->string : fallback;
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
    const kp_json *value = typed(fields, path, JSON_BOOL, "true or false");
    return value ? value->truth : fallback;
}

const kp_json *kp_field_array(kp_fields *fields, const char *path)
{
    return typed(fields, path, JSON_ARRAY, "an array");
}

const kp_json *kp_field_object(kp_fields *fields, const char *path)
{
    return typed(fields, path, JSON_OBJECT, "an object");
}
