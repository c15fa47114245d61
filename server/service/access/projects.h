/* Setting projects up, and listing what they hold. */
#pragma once

#include "server/service/service.h"
#include "server/store/benchmarks.h"
#include "server/store/projects.h"
#include "server/store/runs.h"
#include "server/store/tokens.h"

/* Sets its id and key. */
KP_CHECKED kp_status project_create(project *record, const service_call *call, kp_error *err);

typedef struct {
    kp_status (*apply)(project *record, void *context, kp_error *err);
    void *context;
} project_edit;

/* The edit is applied to the settings as they are now, so that it undoes no other. `record` has the
 * id, and gets the outcome. */
KP_CHECKED kp_status project_change(project *record, const service_call *call, project_edit edit,
                                    kp_error *err);

KP_CHECKED kp_status project_page(project_list *out, const service_call *call, project_scope scope,
                                  store_page page, kp_error *err);
KP_CHECKED kp_status project_once_named(project *out, const service_call *call, const char *name,
                                        kp_error *err);

/* An archived benchmark that a head lacks is not reported as removed. */
KP_CHECKED kp_status project_archive(size_t *out_count, const service_call *call,
                                     const project *owner, const char *pattern, int64_t id,
                                     bool archived, kp_error *err);

/* A project that lacks only its name. */
project project_defaults(const char *webhook_secret);
KP_CHECKED kp_status project_default_branch(const char **out, const service_call *call,
                                            int64_t project_id, kp_error *err);
