/* Accepting regressions. */
#pragma once

#include "server/service/report_view.h"

typedef struct {
    int64_t project_id;
    int64_t pull, job_id;    /* The report is this pull request's or this job's, */
    const char *base, *head; /* or else that of these commits. `base` may be NULL. */
    const char *pattern;
    row_choice only;
    const char *by, *reason;
} acknowledgement_request;

/* Acknowledges the regressions that the report has now and that fit the pattern, each at its
 * present size. KP_NOT_FOUND if there are none. */
KP_CHECKED kp_status acknowledge(kp_acknowledgements *out, const service_call *call,
                                 acknowledgement_request request, kp_error *err);
/* The same, in a transaction that the caller has. */
KP_CHECKED kp_status acknowledge_in(kp_acknowledgements *out, lineage in,
                                    acknowledgement_request request, int64_t now_ms, kp_error *err);
KP_CHECKED kp_status acknowledgement_withdraw(const service_call *call, int64_t project_id,
                                              int64_t id, kp_error *err);
