/* A job's run as one side of an unpaired comparison. What the job found unaffected has no value
 * there, and is unaffected only between that job's own two commits. */
#pragma once

#include "server/service/history/lineage.h"
#include "server/store/runs.h"

/* Replaces the run's unaffected results by values from the same testbed: of another run of its
 * commit, else of the base that a job found it the same as, and so on back. Those for which there
 * is none stay as they are. */
KP_CHECKED kp_status spared_find_values(kp_results *results, lineage in, const stored_run *run,
                                        kp_error *err);

/* Where one side has only an unaffected whole suite, gives it the other side's names for that suite
 * instead, so that those are neither new nor missing. */
void spared_spell_out_suites(kp_measurement *unpaired, kp_arena *arena);
