/* Takes a line of a tool's output apart. A `take` passes over spaces first, and on failure leaves
 * the text as it was. Each is linear in what it looks at. */
#pragma once

#include "core/base/str.h"

kp_str kp_trim(kp_str text);
bool kp_is(kp_str text, const char *exactly);
bool kp_starts(kp_str text, const char *prefix);
bool kp_holds(kp_str text, const char *part);
/* Drops the suffix, if it is there. */
bool kp_drop_end(kp_str *text, const char *suffix);
/* Drops any of these characters from both ends. */
kp_str kp_strip(kp_str text, const char *characters);

bool kp_take(kp_str *text, const char *prefix);
/* Empty at the end. */
kp_str kp_take_word(kp_str *text);
kp_str kp_take_last_word(kp_str *text);
/* Gives what stands before the first `mark`, trimmed, and leaves what follows it. */
bool kp_take_until(kp_str *out, kp_str *text, const char *mark);

/* A number as it was printed. */
typedef struct {
    double value;
    double step; /* One unit of its last digit. */
} kp_figure;

/* "-1,234.5e3". A comma counts only before three digits, so "1,5" stops after the 1. */
bool kp_take_figure(kp_figure *out, kp_str *text);
/* The same, if it is all of the text. */
bool kp_is_figure(kp_figure *out, kp_str text);
/* 0 for a word that is no unit of time. */
double kp_ns_in_word(kp_str unit);
/* "1.5 ms" or "3s", in ns. */
bool kp_take_time(kp_figure *out, kp_str *text);
