/* Accepting regressions. */
#pragma once

#include "core/model/measurement.h"
#include "server/service/lineage.h"
#include "server/service/service.h"

typedef struct {
    int64_t project_id;
    int64_t pull;     /* The report is this pull request's, */
    const char *head; /* or else this commit's own. */
    const char *pattern;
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
