/* The part of a branch's history that someone asks for. */
#pragma once

#include "server/service/history/lineage.h"
#include "server/store/history.h"

/* Each is NULL, a tag, a branch, a commit or a date. `since` may also be "all", or a duration that
 * ends at the newest result. */
typedef struct {
    const char *since, *until;
} history_range;

/* KP_INVALID for an end that is none of those. */
KP_CHECKED kp_status range_resolve(time_span *out, lineage in, history_range range,
                                   const char *branch, kp_error *err);
