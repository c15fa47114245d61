/* A value with its unit, for people. */
#pragma once

#include "core/base/str.h"

/* "1.24 ms" for a time in ns, "310 MB/s" for any other unit. */
const char *kp_value_text(kp_arena *arena, double value, const char *unit);
/* "56.2 GB/s" for a unit of "B/s". */
const char *kp_rate_text(kp_arena *arena, double rate, const char *unit);
