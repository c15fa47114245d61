/* Renaming a benchmark with its history. */
#pragma once

#include "core/model/benchmark_id.h"
#include "server/service/service.h"

/* Under each of its instruments. `from` needs a suite only if several have the name, and `to` keeps
 * it unless it has one. If the new name has results already, the two histories become one. */
KP_CHECKED kp_status benchmark_rename(size_t *out_count, const service_call *call,
                                      int64_t project_id, kp_benchmark_id from, kp_benchmark_id to,
                                      kp_error *err);
