/* Why a report does not pass. One table gives each cause its code, its conclusion and its words. */
#pragma once

#include "core/base/str.h"

/* From best to worst. */
typedef enum { KP_PASS, KP_NEUTRAL, KP_INCOMPLETE, KP_FAIL } kp_conclusion;
extern const char *const kp_conclusion_names[];

/* From the mildest to the gravest. A report's summary names the gravest that it has. */
typedef enum {
    KP_CAUSE_NONE,

    KP_CAUSE_NOTHING_JUDGED,
    KP_CAUSE_UNGUARDED,
    KP_CAUSE_NOT_TIMED,
    KP_CAUSE_OTHER_HARDWARE,
    KP_CAUSE_TOO_NOISY,
    KP_CAUSE_NOT_COMPARABLE,
    KP_CAUSE_MISSING,
    KP_CAUSE_MATRIX_JOB_MISSING,
    KP_CAUSE_FAILS_ON_BASE,
    KP_CAUSE_FAILS_ON_BOTH,
    KP_CAUSE_SLOWER_WITHOUT_HISTORY,
    KP_CAUSE_SLOWER_IN_OTHER_ENVIRONMENT,
    KP_CAUSE_PARTLY_MEASURED,
    KP_CAUSE_NO_BASE,
    KP_CAUSE_BASE_DOES_NOT_BUILD,

    KP_CAUSE_NO_PAIR,
    KP_CAUSE_KERNELS_UNCHECKED,
    KP_CAUSE_UNKNOWN_DIRECTION,
    KP_CAUSE_SLOWER_ON_OTHER_HARDWARE,
    KP_CAUSE_SUSPECT,
    KP_CAUSE_BASE_LOST,
    KP_CAUSE_BASE_UNAVAILABLE,
    KP_CAUSE_JOB_MISSING,

    KP_CAUSE_UNIT_CHANGED,
    KP_CAUSE_REMOVED,
    KP_CAUSE_SKIPPED,
    KP_CAUSE_NOTHING_MEASURED,
    KP_CAUSE_FAIL_ON,
    KP_CAUSE_REGRESSION,
    KP_CAUSE_FAILED,
    KP_CAUSE_HEAD_DOES_NOT_BUILD,
    KP_CAUSES,
} kp_cause;

/* What an acknowledgement of a cause covers later on. */
typedef enum {
    KP_ACCEPT_NEVER,
    KP_ACCEPT_SAME_CAUSE,
    KP_ACCEPT_ONE_HEAD, /* The same cause, until a new commit comes whose speed nobody has seen. */
    KP_ACCEPT_SLOWDOWN, /* Any cause of this kind, up to the accepted size. */
    KP_ACCEPT_CHANGE,   /* The same cause, at about the accepted size. */
} kp_acceptance;

typedef struct {
    const char *code; /* In JSON and in the database. */
    kp_conclusion conclusion;
    kp_acceptance acceptance;
    /* A whole report's cause has one clause. A row's has what follows "1 benchmark" and what
     * follows "2 benchmarks". */
    const char *why, *why_of_many;
    const char *advice;
} kp_cause_facts;

extern const kp_cause_facts kp_causes[KP_CAUSES];

/* KP_CAUSE_NONE for a code that is not known. */
kp_cause kp_cause_named(const char *code);
/* Why, and what to do next, in one sentence with no full stop. `rows` is how many have the cause.
 */
const char *kp_cause_text(kp_arena *arena, kp_cause cause, size_t rows);
