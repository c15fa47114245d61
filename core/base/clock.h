/* The two clocks. Code that decides by the time takes it as an argument instead. */
#pragma once

#include "core/base/arena.h"

#include <stdbool.h>
#include <stdint.h>

/* For durations and deadlines. */
int64_t kp_monotonic_ns(void);
int64_t kp_monotonic_ms(void);
/* Since 1970, for what is stored. */
int64_t kp_unix_ms(void);
void kp_sleep_ms(int64_t ms);

/* RFC 3339, in UTC and whole seconds. */
const char *kp_time_text(kp_arena *arena, int64_t unix_ms);
/* RFC 3339 with any offset. A fraction of a second is dropped. */
bool kp_parse_time(int64_t *out_unix_ms, const char *text);
