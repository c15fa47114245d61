/* Callgrind's output, written with --cache-sim=yes and --separate-callers, which names each
 * function by its whole stack. Files, objects, lines and addresses are ignored, so no path matters.
 */
#pragma once

#include "core/base/map.h"
#include "core/model/result.h"

typedef enum { KP_INSTRUCTIONS, KP_L1_MISSES, KP_LL_MISSES, KP_COUNTERS } kp_counter;

/* The sum of any number of files. Zeroed, it is empty. */
typedef struct {
    double counts[KP_COUNTERS];
    KP_LIST(struct kp_stack *) stacks;
    kp_map by_text;
} kp_callgrind;

/* Adds one file, and borrows nothing from it. KP_INVALID names the line; a file that was cut short
 * is invalid too. */
KP_CHECKED kp_status kp_callgrind_add(kp_callgrind *sum, kp_arena *arena, kp_str text,
                                      kp_error *err);
/* Sets the result's unit, value, metrics, functions and calls to those of one of the iterations. */
void kp_callgrind_fill(kp_result *result, kp_arena *arena, const kp_callgrind *sum,
                       double iterations);

/* The cycles that were spent in one function with one line of callers. */
struct kp_stack {
    const char *text; /* As in "function'caller'main". */
    double cycles;
};
