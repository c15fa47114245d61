/* Finds a value of an axis in a benchmark's parameters and name. */
#pragma once

#include "core/model/result.h"

/* What a benchmark is called once the value is blanked out. Partners have an equal key. */
typedef struct {
    const char *suite, *name, *key;
} kp_blank;

typedef KP_LIST(kp_blank) kp_blanks;

/* Every way to blank the value out, the likeliest first; none if the benchmark does not have it.
 * With a NULL `axis`, the value is any word of the name. */
kp_blanks kp_axis_blanks(kp_arena *arena, const kp_result *result, const char *axis,
                         const char *value);
/* The parameter as the name spells it, such as "2^20" for 1048576. NULL if there is none. */
const char *kp_axis_value(kp_arena *arena, const kp_result *result, const char *axis);
/* Whether the character at `at` belongs to a word. "_" parts words, and "1.5" is one. */
bool kp_in_word(const char *text, const char *at);
