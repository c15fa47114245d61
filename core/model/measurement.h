/* All that a paired job found out. The runner makes it, the server stores it, and a report is a
 * pure function of it. */
#pragma once

#include "core/model/result.h"

typedef enum { KP_BASE, KP_HEAD, KP_SIDES } kp_side;
extern const char *const kp_side_names[];

static inline kp_side kp_other(kp_side side)
{
    return side == KP_BASE ? KP_HEAD : KP_BASE;
}

typedef struct {
    const char *sha; /* NULL for a base that does not exist. */
    const char *subject, *author;
    int64_t time_ms;
    kp_strings parents;
} kp_commit;

typedef struct {
    kp_commit commit;
    const char *branch; /* May be NULL. */
    bool dirty;         /* The working tree was measured, and it differs from the commit. */
    const char *error;  /* Why this side has no results, such as a failed build; else NULL. */
    kp_results results;
} kp_run;

typedef struct {
    const char *key, *base, *head;
} kp_difference;

typedef struct {
    const char *code, *message;
    KP_LIST(kp_difference) fields; /* For environment_mismatch. */
    const char *wanted, *used;     /* For base_fallback. */
} kp_warning;

typedef KP_LIST(kp_warning) kp_warnings;

typedef struct {
    int64_t job_id; /* 0 unless a server stored it. */
    const char *testbed;
    const char *config; /* The kernelpace.yml that sets the policy. */
    const char *filter; /* NULL unless the runs are partial. */
    int64_t measuring_ms;
    kp_run runs[KP_SIDES];
    kp_warnings warnings; /* What only the runner could see. */
} kp_measurement;

/* Whether the text is a full commit id, in lower case. */
bool kp_is_sha(const char *text);

/* Borrows `code`. */
KP_PRINTF(4)
kp_warning *kp_warn(kp_warnings *warnings, kp_arena *arena, const char *code, const char *format,
                    ...);
bool kp_warnings_have(const kp_warnings *warnings, const char *code);
void kp_warnings_write(kp_writer *writer, const char *key, const kp_warnings *warnings);
