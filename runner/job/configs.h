/* Which kernelpace.yml governs what. Each side builds and runs by its own, and the policy is the
 * base's, so that a pull request cannot loosen its own gate. */
#pragma once

#include "runner/job/side.h"

/* Sets each side's side, config, commit and tree, and the measurement's config. A bad file is
 * KP_INVALID on the head, and the run's error on the base. */
KP_CHECKED kp_status configs_read(job_side sides[KP_SIDES], kp_policy *out_policy,
                                  kp_measurement *measurement, kp_arena *arena,
                                  const job_source *source, kp_error *err);

/* Gives each tree with no kernelpace.yml that of the commit `lender`, and the paths of its
 * `overlay`. Does nothing if `lender` is NULL, unknown or has none either. */
KP_CHECKED kp_status configs_lend(job_source *source, kp_arena *arena, const char *lender,
                                  kp_error *err);
