/* Change points: where benchmarks moved to a new level along a branch. */
#pragma once

#include "server/service/history/history.h"

typedef struct {
    const kp_result *benchmark; /* Only in a project's list. */
    const char *commit;         /* The first that was measured at the new level. */
    const char *subject;
    int64_t time_ms;
    /* The range for a bisect. It is one run wider each way, as the place may be off by that. */
    const char *good, *bad;
    const char *unit;
    double before, after, change;
    kp_differences environment; /* What else changed within that range. */
} level_change;

typedef KP_LIST(level_change) level_changes;

/* The points come newest first; the changes are oldest first. */
level_changes changes_in_history(kp_arena *arena, const history_points *points);
/* Newest first, and at one commit the worst first. Set the window's branch and testbed, or not. */
KP_CHECKED kp_status changes_in_project(level_changes *out, history_window *window,
                                        const service_call *call, int64_t project_id,
                                        kp_error *err);
