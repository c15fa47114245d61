/* Keeps a stranger's code away from the builds that later jobs start from. */
#pragma once

#include "runner/workspace/source.h"

/* Gives what follows a side's name in its folder's. For a trusted job that is nothing. Any other
 * gets folders of its own, which are removed when `held` is freed; in a sandbox they start as
 * copies of the trusted ones. */
KP_CHECKED kp_status trust_choose_folders(const char **out_suffix, kp_arena *held,
                                          const job_request *request, const job_source *source,
                                          const kp_measurement *measurement, const char *work_dir,
                                          kp_error *err);

/* We check out with our own rights, so a sandboxed job's trees must pass repo_vet_tree first. A
 * NULL tree passes. */
KP_CHECKED kp_status trust_vet_tree(const job_request *request, repo *objects, kp_side side,
                                    const char *tree, kp_error *err);
