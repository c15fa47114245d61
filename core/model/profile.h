/* Where a benchmark spent its cost, by the names of functions alone. */
#pragma once

#include "core/base/json_read.h"

enum { KP_MOST_CALLS = 256, KP_MOST_FUNCTIONS = 64, KP_LONGEST_FUNCTION_BYTES = 200 };

typedef struct {
    const char *name;
    double cycles; /* In a tree, with all that it calls. Else its own, whoever called it. */
    size_t depth;  /* In a tree, how many callers it has. Else 0. */
} kp_cost;

/* A tree, where each call is followed by those that it makes, or a list, the costliest first. */
typedef KP_LIST(kp_cost) kp_costs;

/* Empty unless the result's instrument gives one. */
typedef struct {
    kp_costs functions; /* The costliest. */
    kp_costs calls;
} kp_profile;

/* As an array of [name, cycles, depth]. */
void kp_costs_write(kp_writer *writer, const char *key, const kp_costs *costs);
/* `array` may be NULL. Names are borrowed. */
KP_CHECKED kp_status kp_costs_read(kp_costs *out, kp_arena *arena, const kp_json *array,
                                   kp_error *err);

/* From two lists of functions: those that grew by over `least_cycles`, and by how much, the most
 * first. Where the base's list was cut, growth is understated rather than invented. */
kp_costs kp_costs_growth(kp_arena *arena, const kp_costs *base, const kp_costs *head,
                         double least_cycles);
