/* Finds out whether a project could be measured, without building anything. */
#pragma once

#include "core/base/json_write.h"
#include "runner/request.h"

/* Writes {"summary", "branch", "refs": [{"name", "commit", "subject", "time"}]}: the default branch
 * and the tags. An error says what to do next. */
KP_CHECKED kp_status check_repository(kp_writer *out, kp_arena *arena, const job_request *request,
                                      kp_error *err);
