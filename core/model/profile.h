/* Where a benchmark spent its cost: in which functions, by their names alone, and on the GPU. */
#pragma once

#include "core/model/gpu_activity.h"

enum { KP_MOST_CALLS = 256, KP_MOST_FUNCTIONS = 64, KP_LONGEST_FUNCTION_BYTES = 200 };

typedef struct {
    const char *name;
    double amount; /* In a tree, with all that it calls. Else its own, whoever called it. */
    size_t depth;  /* In a tree, how many callers it has. Else 0. */
} kp_cost;

/* A tree, where each call is followed by those that it makes, or a list, the costliest first. */
typedef KP_LIST(kp_cost) kp_costs;

/* Empty unless the result's instrument gives one, or a job has explained the result. */
typedef struct {
    kp_costs functions; /* The costliest. */
    kp_costs calls;
    /* These come from an untimed run. With no unit, the costs are parts of the result's value. */
    const char *unit;
    double total; /* Of one iteration, in that unit. */
    kp_gpu_activity gpu;
    const char *trouble; /* Why such a run gave less than it should; may be NULL. */
} kp_profile;

bool kp_profile_is_of_untimed_run(const kp_profile *profile);
/* What an untimed run adds, as an object. It may be NULL for reading. Strings are borrowed. */
void kp_untimed_write(kp_writer *writer, const char *key, const kp_profile *profile);
KP_CHECKED kp_status kp_untimed_read(kp_profile *out, kp_arena *arena, const kp_json *object,
                                     kp_error *err);

kp_costs kp_costs_copy(kp_arena *arena, const kp_costs *costs);

/* As an array of [name, amount, depth]. */
void kp_costs_write(kp_writer *writer, const char *key, const kp_costs *costs);
/* `array` may be NULL. Names are borrowed. */
KP_CHECKED kp_status kp_costs_read(kp_costs *out, kp_arena *arena, const kp_json *array,
                                   kp_error *err);

/* From two lists of functions: those that grew by over `least`, and by how much, the most
 * first. Where the base's list was cut, growth is understated rather than invented. */
kp_costs kp_costs_growth(kp_arena *arena, const kp_costs *base, const kp_costs *head, double least);
