/* Moments as text. */
#pragma once

#include "core/base/json_write.h"

/* RFC 3339, in UTC and whole seconds. */
const char *kp_time_text(kp_arena *arena, int64_t unix_ms);
/* Seconds since 1970, or RFC 3339 with any offset. A fraction of a second is dropped. */
bool kp_parse_time(int64_t *out_unix_ms, const char *text);
/* Null for 0. */
void kp_write_time(kp_writer *writer, const char *key, int64_t unix_ms);
