/* Setting projects up, and listing what they hold. */
#pragma once

#include "server/service/service.h"
#include "server/store/projects.h"
#include "server/store/results.h"
#include "server/store/tokens.h"

/* Checks the settings, then creates the project if its id is 0, and else changes it. */
KP_CHECKED kp_status project_save(project *record, const service_call *call, kp_error *err);
/* Those that the holder of `viewer` may read; its id is 0 for someone with no token. */
KP_CHECKED kp_status project_page(project_list *out, const service_call *call, const token *viewer,
                                  store_page page, kp_error *err);
KP_CHECKED kp_status project_benchmarks(benchmark_list *out, const service_call *call,
                                        const project *owner, store_page page, kp_error *err);
