/* Puts submodules and LFS files into a job's trees, as plain folders and files. What follows, from
 * the overlay to the checkout, then treats them as it does the project's own. */
#pragma once

#include "runner/git/remote.h"
#include "runner/workspace/source.h"

/* Replaces `source->trees`. A part that the base cannot
 * have is that run's error, so that a head which repairs it is still measured. */
KP_CHECKED kp_status submodules_and_lfs_fill(job_source *source, kp_measurement *measurement,
                                             kp_arena *arena, const job_request *request,
                                             kp_error *err);
/* The same for the base alone. */
KP_CHECKED kp_status submodules_and_lfs_fill_base(job_source *source, kp_measurement *measurement,
                                                  kp_arena *arena, const job_request *request,
                                                  kp_error *err);
