/* What a job found when it compared its two builds' kernels. Only `fail_on` makes a verdict of it.
 */
#pragma once

#include "core/model/kernel.h"
#include "core/model/result.h"

enum { KP_MOST_LISTED_KERNELS = 100, KP_MOST_LAUNCHERS = 32 };

/* Some benchmarks of a suite: a group of them, those that fit a pattern, or else those of a
 * program that the suite only inspects. */
typedef struct {
    const char *suite, *group, *pattern, *program;
} kp_launcher;

typedef struct {
    kp_kernel_change change;
    KP_LIST(kp_launcher) launchers;
    kp_code_diff diff;    /* If both sides have their `instructions`. */
    kp_strings forbidden; /* What it has gained of the things that `fail_on` names. */
} kp_changed_kernel;

/* A kernel counts once for each architecture. */
typedef struct {
    int64_t compared, changed;
    KP_LIST(kp_changed_kernel) listed; /* The first of those that changed. */
    const char *unchecked; /* Why a suite's gate could not look at all its kernels; or NULL. */
    bool stands_alone;     /* The head's suites only inspect, so no benchmark is expected. */
} kp_kernel_findings;

/* The head's, else the base's. */
const kp_kernel *kp_changed_kernel_subject(const kp_changed_kernel *changed);
bool kp_changed_kernel_runs_in(const kp_changed_kernel *changed, const kp_result *benchmark);

/* How many of the listed kernels have gained something forbidden. */
size_t kp_kernel_findings_forbidden(const kp_kernel_findings *findings);

/* As members of an open object: its sides, its launchers, its diff and what is forbidden. */
void kp_changed_kernel_write(kp_writer *writer, const kp_changed_kernel *changed);
void kp_kernel_findings_write(kp_writer *writer, const char *key,
                              const kp_kernel_findings *findings);
/* `object` may be NULL. Refuses lists that pass the limits above. */
KP_CHECKED kp_status kp_kernel_findings_read(kp_kernel_findings *out, kp_arena *arena,
                                             const kp_json *object, kp_error *err);
