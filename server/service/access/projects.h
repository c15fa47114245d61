/* Setting projects up, and listing what they hold. */
#pragma once

#include "server/service/service.h"
#include "server/store/benchmarks.h"
#include "server/store/projects.h"
#include "server/store/runs.h"
#include "server/store/tokens.h"

/* Checks the settings, then creates the project if its id is 0, and else changes it. */
KP_CHECKED kp_status project_save(project *record, const service_call *call, kp_error *err);
/* Those that the holder of `viewer` may read; its id is 0 for someone with no token. */
KP_CHECKED kp_status project_page(project_list *out, const service_call *call, const token *viewer,
                                  store_page page, kp_error *err);
/* An archived benchmark that a head lacks is not reported as removed. */
KP_CHECKED kp_status project_archive(size_t *out_count, const service_call *call,
                                     const project *owner, const char *pattern, int64_t id,
                                     bool archived, kp_error *err);

/* A project that lacks only its name. */
project project_defaults(const char *webhook_secret);
KP_CHECKED kp_status project_default_branch(const char **out, const service_call *call,
                                            int64_t project_id, kp_error *err);
