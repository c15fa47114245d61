/* JSON in. Values, and the strings in them, live as long as the arena that parsed them. */
#pragma once

#include "core/base/json_write.h"

typedef struct kp_json kp_json;

/* Refuses, with line and column, whatever is not one whole JSON value in UTF-8, and strings that
 * hold a NUL. KP_TOO_LARGE past five million values, which take about 500 MB once parsed. */
KP_CHECKED kp_status kp_json_parse(const kp_json **out, kp_arena *arena, kp_str text,
                                   kp_error *err);
/* The same with another limit on values. */
KP_CHECKED kp_status kp_json_parse_up_to(const kp_json **out, kp_arena *arena, kp_str text,
                                         size_t most_values, kp_error *err);
/* The same for the array or object that opens at `*offset`, among other text, and `*offset` moves
 * past it. As in what benchmark tools write, a bare NaN or Infinity is taken, for null. */
KP_CHECKED kp_status kp_json_parse_within(const kp_json **out, size_t *offset, kp_arena *arena,
                                          kp_str text, kp_error *err);

/* All of these take NULL, and give NULL or false for a value of another type. */
const kp_json *kp_json_at(const kp_json *object, const char *dotted_path); /* null is absent. */
const kp_json *kp_json_first(const kp_json *array_or_object);
const kp_json *kp_json_next(const kp_json *item);
const char *kp_json_name(const kp_json *member);
const char *kp_json_as_string(const kp_json *value);
bool kp_json_as_number(double *out, const kp_json *value); /* Finite numbers only. */
/* A string as it is, a number or a boolean as JSON would spell it. */
const char *kp_json_as_text(kp_arena *arena, const kp_json *value);
bool kp_json_is_nan(const kp_json *value); /* A null that was written as a bare NaN. */
bool kp_json_is_array(const kp_json *value);
bool kp_json_is_object(const kp_json *value);
size_t kp_json_count(const kp_json *array_or_object); /* Walks the items. */
/* Writes a value out again. */
void kp_json_copy(kp_writer *writer, const char *key, const kp_json *value);
const char *kp_json_text(kp_arena *arena, const kp_json *value);

#define KP_JSON_EACH(item, container) \
    for (const kp_json *(item) = kp_json_first(container); (item); (item) = kp_json_next(item))

/* Reads an object's fields and remembers the first error, so that a caller checks `status` once.
 * A path may be dotted. An absent or null field gives the fallback. */
typedef struct {
    const kp_json *object;
    kp_error *err;
    kp_status status;
} kp_fields;

kp_fields kp_fields_of(const kp_json *object, kp_error *err);
KP_PRINTF(2) void kp_fields_fail(kp_fields *fields, const char *format, ...);
/* Fails on a field that is not in `known`, which ends with NULL. */
void kp_fields_only(kp_fields *fields, const char *const *known);

const char *kp_field_string(kp_fields *fields, const char *path, const char *fallback);
/* Fails if the string is absent or empty, and then gives "". */
const char *kp_field_required(kp_fields *fields, const char *path);
/* The index of the string in `choices`, which ends with NULL. */
int kp_field_choice(kp_fields *fields, const char *path, const char *const *choices, int fallback);
double kp_field_number(kp_fields *fields, const char *path, double fallback);
int64_t kp_field_int(kp_fields *fields, const char *path, int64_t fallback);
bool kp_field_bool(kp_fields *fields, const char *path, bool fallback);
const kp_json *kp_field_array(kp_fields *fields, const char *path);
const kp_json *kp_field_object(kp_fields *fields, const char *path);
