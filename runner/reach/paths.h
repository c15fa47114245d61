/* The first level of docs/reach.md: the suites that the base's path rules put out of the change's
 * reach. Nothing is built or run for them. */
#pragma once

#include "runner/workspace/side.h"

typedef struct {
    kp_sparing sparing; /* What this change allows, which may be less than the job asked for. */
    kp_strings paths;   /* Those that differ between the commits, before any overlay. */
} job_change;

KP_CHECKED kp_status change_find(job_change *out, const kp_measurement *measurement,
                                 const job_source *source, kp_sparing asked, kp_error *err);

/* Why the change cannot reach a suite of this config; NULL if it can. */
const char *change_spares_suite(const job_change *change, const kp_config *config,
                                const kp_suite *suite);
/* Takes those out of the side's suites. With `out`, each gets a result on both of its sides. */
void change_leave_out_suites(const job_change *change, job_side *side, kp_measurement *out,
                             kp_arena *arena);
