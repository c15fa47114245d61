/* Which benchmarks the change cannot reach, as their first pairs show; docs/reach.md has the
 * levels. In doubt, a benchmark is reached. */
#pragma once

#include "runner/measure/live_pair.h"

/* Takes out of both sides' suites those whose record shows that they read nothing that differs, and
 * gives their results. Nothing is run for that. */
void sparing_by_records(scheduler *s, job_side sides[KP_SIDES]);

/* Compares what a live pair has opened so far, and tells its harnesses what differs. Call it once
 * it is ready; `followed_by_pair` counts what that pair has been told, and starts at 0. */
KP_CHECKED kp_status sparing_follow(live_pair *pair, size_t *followed_by_pair, kp_error *err);
/* Decides on a benchmark that has just been set up for the first time. */
KP_CHECKED kp_status sparing_after_set_up(live_pair *pair, size_t *followed_by_pair,
                                          const live_turn *turn, kp_error *err);
/* Decides again when that benchmark has finished, since a later call may go another way. */
void sparing_after_finish(live_pair *pair, const live_turn *turn);
/* Decides on all benchmarks of a suite that has been surveyed. */
void sparing_after_survey(scheduler *s, suite_ledger *suite);
/* Call it when all of a suite's benchmarks have run once, and none of its processes is alive. */
void sparing_conclude(scheduler *s, suite_ledger *suite);

typedef enum {
    GUARD_NONE,    /* The benchmark is measured in full. */
    GUARD_WANTED,  /* It seems to be out of reach, but no pair has yet agreed with that. */
    GUARD_CLEARED, /* It needs no more pairs. */
} guard_state;

guard_state sparing_guard(const scheduler *s, const ledger_entry *entry);
/* Ends the results of those that were spared, and warns of any that should not have seemed so. */
void sparing_close(scheduler *s, suite_ledger *suite);
