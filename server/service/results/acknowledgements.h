/* Accepting what blocks a report, and withdrawing that. */
#pragma once

#include "server/service/results/report_view.h"
#include "server/store/acknowledgements.h"

typedef struct {
    /* With a pull request, `head` may name the head that the asker saw. */
    report_source source;
    const char *fingerprint; /* Of the report that the asker saw; may be NULL. */
    const char *pattern;
    row_choice only;
    const char *by, *reason;
} acknowledgement_request;

/* Accepts each chosen row that awaits it, at its present size, and with no choice of rows the
 * report's own causes too. It leaves alone what is accepted already. KP_NOT_FOUND if nothing fits,
 * and KP_CONFLICT if the report is no longer the one that was seen. */
KP_CHECKED kp_status acknowledge(kp_acknowledgements *out, const service_call *call,
                                 acknowledgement_request request, kp_error *err);
/* The same, in a transaction that the caller has. */
KP_CHECKED kp_status acknowledge_in(kp_acknowledgements *out, lineage in,
                                    acknowledgement_request request, int64_t now_ms, kp_error *err);
/* Passes over the ids that the project does not have, and counts the others. */
KP_CHECKED kp_status acknowledgements_withdraw(size_t *out_count, const service_call *call,
                                               int64_t project_id, const store_ids *ids,
                                               kp_error *err);
