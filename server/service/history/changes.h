/* Change points: where benchmarks moved to a new level along a branch. */
#pragma once

#include "server/service/history/history.h"
#include "server/store/jobs.h"

typedef struct {
    const kp_result *benchmark; /* Only in a project's list. */
    const char *commit;         /* The first that was measured at the new level. */
    const char *subject;
    int64_t time_ms;
    /* The range for a bisect. It is one run wider each way, as the place may be off by that. */
    const char *good, *bad;
    const char *unit;
    double before, after, change;
    kp_differences environment; /* What else changed where the step is, or may be. */
    const job *bisection;       /* The newest that was queued for it; may be NULL. */
} level_change;

typedef KP_LIST(level_change) level_changes;

/* Those at the page's own points, oldest first. */
KP_CHECKED kp_status changes_in_history(level_changes *out, const service_call *call,
                                        history_search search, const history_page *page,
                                        kp_error *err);

/* Largest first, or else newest first and at one commit the worst first. Set the window's branch
 * and testbed, or not. */
KP_CHECKED kp_status changes_in_project(level_changes *out, history_window *window,
                                        const service_call *call, int64_t project_id, bool by_size,
                                        kp_error *err);
