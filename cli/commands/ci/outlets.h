/* Where a comparison's report goes: stdout, the CI job's summary, and a page. */
#pragma once

#include "cli/commands/ci/publisher.h"
#include "core/report/render.h"

typedef struct {
    const kp_renderer *form; /* For stdout. */
    const char *html_path;   /* May be NULL. */
    const ci_job *ci;
} outlets;

/* Checks that the page can be written. It removes an earlier one, which could pass for this job's.
 */
KP_CHECKED kp_status outlets_check(const outlets *to, kp_error *err);
/* The report as this process judges it. `unpublished` may be NULL, or else is why it is no pass. */
KP_CHECKED kp_status outlets_write_own(kp_conclusion *out, kp_arena *arena, const outlets *to,
                                       kp_measurement *measurement, const char *unpublished,
                                       kp_error *err);
/* Publishes the measurement, and writes the server's report. Failing that it writes its own, and
 * fails. */
KP_CHECKED kp_status outlets_write_published(kp_conclusion *out, const outlets *to,
                                             publisher *server, kp_measurement *measurement,
                                             kp_error *err);
/* Tells the summary why there is no report. */
void outlets_write_failure(kp_arena *arena, const outlets *to, const kp_error *why);
