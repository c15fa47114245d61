/* Named strings in a fixed order: a run's environment, or a benchmark's parameters. */
#pragma once

#include "core/base/json_read.h"
#include "core/base/json_write.h"

typedef struct {
    const char *key, *value;
} kp_property;

typedef KP_LIST(kp_property) kp_properties;

/* NULL if absent. */
const char *kp_properties_get(const kp_properties *properties, const char *key);
/* Adds or replaces, and copies both strings. A NULL value changes nothing. */
void kp_properties_set(kp_properties *properties, kp_arena *arena, const char *key,
                       const char *value);
void kp_properties_merge(kp_properties *into, kp_arena *arena, const kp_properties *from);
void kp_properties_sort(kp_properties *properties);

void kp_properties_write(kp_writer *writer, const char *key, const kp_properties *properties);
/* Takes numbers and booleans as their text, and leaves out nulls. `object` may be NULL. */
KP_CHECKED kp_status kp_properties_read(kp_properties *out, kp_arena *arena, const kp_json *object,
                                        kp_error *err);
