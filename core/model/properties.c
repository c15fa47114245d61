#include "core/model/properties.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_PROPERTIES = 10000 };

static kp_property *find(const kp_properties *properties, const char *key)
{
    for (size_t i = 0; i < properties->count; i++)
        if (strcmp(properties->items[i].key, key) == 0)
            return &properties->items[i];
    return NULL;
}

const char *kp_properties_get(const kp_properties *properties, const char *key)
{
    const kp_property *property = find(properties, key);
    return property ? property->value : NULL;
}

void kp_properties_set(kp_properties *properties, kp_arena *arena, const char *key,
                       const char *value)
{
    if (!value)
        return;
    kp_property *property = find(properties, key);
    if (!property) {
        property = KP_PUSH(arena, properties);
        property->key = kp_strdup(arena, key);
    }
    if (!kp_equal(property->value, value))
        property->value = kp_strdup(arena, value);
}

void kp_properties_merge(kp_properties *into, kp_arena *arena, const kp_properties *from)
{
    for (size_t i = 0; i < from->count; i++)
        kp_properties_set(into, arena, from->items[i].key, from->items[i].value);
}

static int by_key(const void *a, const void *b)
{
    return strcmp(((const kp_property *)a)->key, ((const kp_property *)b)->key);
}

void kp_properties_sort(kp_properties *properties)
{
    if (properties->count)
        qsort(properties->items, properties->count, sizeof *properties->items, by_key);
}

void kp_properties_write(kp_writer *writer, const char *key, const kp_properties *properties)
{
    kp_write_object(writer, key);
    for (size_t i = 0; i < properties->count; i++)
        kp_write_string(writer, properties->items[i].key, properties->items[i].value);
    kp_write_object_end(writer);
}

kp_status kp_properties_read(kp_properties *out, kp_arena *arena, const kp_json *object,
                             kp_error *err)
{
    *out = (kp_properties){0};
    if (kp_json_count(object) > MAX_PROPERTIES)
        return kp_fail(err, KP_TOO_LARGE, "\"%s\" has more than %d keys", kp_json_name(object),
                       MAX_PROPERTIES);
    KP_JSON_EACH (member, object) {
        if (kp_json_first(member))
            return kp_fail(err, KP_INVALID, "\"%s\" must be a string or a number",
                           kp_json_name(member));
        kp_properties_set(out, arena, kp_json_name(member), kp_json_as_text(arena, member));
    }
    return KP_OK;
}
