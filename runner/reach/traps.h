/* The third level of docs/reach.md for compiled programs: which benchmarks enter a changed
 * function. preload/ is the part that runs in their processes. */
#pragma once

#include "runner/reach/builds.h"
#include "runner/reach/preload/plan.h"
#include "runner/tools/tool.h"

/* Those of one side's processes. */
typedef struct {
    int plan_fd;
    kp_strings names; /* Of the functions, in the plan's order. */
    trap_tally seen;
} trap_set;

/* One suite's. Start it zeroed. */
typedef struct {
    KP_LIST(const built_program *) programs; /* The changed ones that it opens. */
    size_t laid_count;                       /* How many of them its latest pair has traps in. */
    trap_set sides[KP_SIDES];
} suite_traps;

/* Adds a file that differs. Gives NULL, or words for it that say why it cannot be followed. */
const char *traps_add(suite_traps *traps, job_builds *builds, const char *path);

/* Makes the targets start with traps in all the files so far, which last as long as `arena`. Call
 * it while no process of theirs is alive. */
KP_CHECKED kp_status traps_lay(suite_traps *traps, tool_target targets[KP_SIDES], kp_arena *arena,
                               const job_builds *builds, kp_error *err);

/* The changed function that the side has entered since the last call, or for good as in its
 * start-up; else NULL. With `has_set_up`, a request for that was sent since, and must have been
 * noticed. */
const char *traps_sprung(suite_traps *traps, kp_side side, bool has_set_up);
