/* What the server believes of a measurement that a CI job hands in. As of an upload, it believes
 * the figures, and takes no policy. */
#pragma once

#include "server/service/history/lineage.h"
#include "server/store/jobs.h"

/* KP_INVALID if it is of other commits or another testbed than the job's, or leaves out more than
 * the job may. Else it gets the job's branches and filter, and a policy that the server has. */
KP_CHECKED kp_status ci_results_vet(kp_measurement *sent, lineage in, const job *started,
                                    kp_error *err);
