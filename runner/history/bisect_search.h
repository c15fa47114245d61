/* The search of a bisection, which docs/bisect.md explains. It knows commits by their places in a
 * line, from 0 for the good one, and learns of them only through its probe. */
#pragma once

#include "core/base/str.h"

/* One paired measurement. Changes are in speed, as in a report. */
typedef struct {
    const char *skipped; /* Why there is none, or NULL. */
    double change, low, high;
    size_t pairs;
    bool flagged; /* A report would call it a regression or an improvement. */
    bool firm;    /* The budget did not cut it short. */
} bisect_reading;

typedef enum { BISECT_ENDS, BISECT_SEARCH, BISECT_CONFIRM } bisect_purpose;
/* Where a change lies: near none, near the ends', or clearly at neither. */
typedef enum {
    BISECT_GOOD,
    BISECT_BAD,
    BISECT_BETWEEN,
    BISECT_UNCLEAR,
    BISECT_SKIPPED
} bisect_side;
extern const char *const bisect_purpose_names[], *const bisect_side_names[];

typedef struct {
    size_t base, head;
    bisect_purpose purpose;
    bisect_reading reading;
    bisect_side side;
} bisect_step;

typedef enum { BISECT_FOUND, BISECT_RANGE, BISECT_NO_CHANGE } bisect_result;
extern const char *const bisect_result_names[];

typedef struct {
    bisect_result result;
    /* The measurement that vouches for the result. The change came after its base, and by its head.
     */
    bisect_step proof;
    const char *doubt; /* Why it is a range; else NULL. */
    KP_LIST(bisect_step) steps;
} bisect_outcome;

typedef struct {
    size_t commits; /* With both ends, so at least 2. */
    /* Fills in the step's reading. An error ends the search. */
    kp_status (*probe)(void *context, bisect_step *step, kp_error *err);
    void *context;
} bisect_line;

KP_CHECKED kp_status bisect_search(bisect_outcome *out, kp_arena *arena, const bisect_line *line,
                                   kp_error *err);
