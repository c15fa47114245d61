/* Which kernelpace.yml governs what. Each side builds by its own, and the policy is the base's, so
 * that a pull request cannot loosen its own gate. */
#pragma once

#include "runner/workspace/side.h"

/* KP_NOT_FOUND if the tree has none. */
KP_CHECKED kp_status configs_read_file(kp_config *out, const char **out_text, kp_arena *arena,
                                       const job_source *source, const char *tree, kp_error *err);
/* KP_INVALID if it has no suite, or one of an unknown tool. */
KP_CHECKED kp_status configs_check_suites(const kp_config *config, kp_error *err);
bool configs_exist_in(const job_source *source, const char *tree);

/* Sets the head's config, commit and tree. A bad file is KP_INVALID. */
KP_CHECKED kp_status configs_read_head(job_side *head, kp_measurement *measurement, kp_arena *arena,
                                       const job_source *source, kp_error *err);
/* The same for the base, whose tree gets the head's `overlay`, and the measurement's
 * policy. A bad file is the run's error. */
KP_CHECKED kp_status configs_read_base(job_side sides[KP_SIDES], kp_measurement *measurement,
                                       kp_arena *arena, const job_source *source, kp_error *err);
