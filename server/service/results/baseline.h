/* Finds what a run that has no paired base is compared with, and its noise. */
#pragma once

#include "server/service/history/lineage.h"
#include "server/store/runs.h"

/* Makes an unpaired measurement of `head`. `wanted` is the base's commit, or NULL for the head's
 * own: the one that its upload named, else where it left the default branch, else the one before.
 */
KP_CHECKED kp_status baseline_compare(kp_measurement *out, lineage in, const stored_run *head,
                                      const char *wanted, kp_error *err);
