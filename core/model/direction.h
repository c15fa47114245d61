/* Which way is better for a benchmark's value. */
#pragma once

#include <stdbool.h>

typedef enum { KP_DIRECTION_UNKNOWN, KP_LOWER_IS_BETTER, KP_HIGHER_IS_BETTER } kp_direction;

/* "lower" and "higher", as users write them; ends with NULL. */
extern const char *const kp_direction_words[];
/* "lower" also for one that is unknown, as it is shown that way. */
const char *kp_direction_word(kp_direction direction);
/* For an index into those words, or -1. */
kp_direction kp_direction_at(int index);

/* What free text such as "ms/token", "GB/s" or "tokens per second per GPU" implies. */
kp_direction kp_direction_of_unit(const char *unit);

/* Whether a change in this unit is called slower or faster. In any other it is worse or better. */
bool kp_unit_tells_speed(const char *unit);
