/* JSON out, in one pass. `key` names a member, and is NULL in an array and at the top.
 * The output is always valid: bad UTF-8 becomes U+FFFD, and NULL, NaN and infinity become null. */
#pragma once

#include "core/base/str.h"

typedef struct {
    kp_buf text;
    bool needs_comma;
} kp_writer;

kp_writer kp_writer_new(kp_arena *arena);

void kp_write_object(kp_writer *writer, const char *key);
void kp_write_object_end(kp_writer *writer);
void kp_write_array(kp_writer *writer, const char *key);
void kp_write_array_end(kp_writer *writer);

void kp_write_string(kp_writer *writer, const char *key, const char *value);
void kp_write_strings(kp_writer *writer, const char *key, const kp_strings *values);
/* Leaves the member out if `value` is NULL. */
void kp_write_optional(kp_writer *writer, const char *key, const char *value);
/* In the fewest digits, from 15, that read back as the same double. */
void kp_write_number(kp_writer *writer, const char *key, double value);
void kp_write_int(kp_writer *writer, const char *key, int64_t value);
void kp_write_bool(kp_writer *writer, const char *key, bool value);
void kp_write_null(kp_writer *writer, const char *key);
