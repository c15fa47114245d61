/* The runner's part in a backfill: the server has no git, and so cannot list the commits. */
#pragma once

#include "runner/job/job.h"

/* Writes {"tip", "commits": [{"commit", "subject", "time_ms", "place_ms"}]}, newest first: those of
 * the spec's range among the first parents of its `head_branch`. A commit's place is its time, made
 * earlier where that is needed to keep it before its child. */
KP_CHECKED kp_status backfill_list(kp_writer *out, kp_arena *arena, const job_request *request,
                                   kp_error *err);
