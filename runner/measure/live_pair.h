/* A base and a head process that are alive together. They take turns, milliseconds apart, so that
 * whatever disturbs one disturbs the other. */
#pragma once

#include "runner/measure/scheduler.h"
#include "runner/tools/protocol.h"

typedef struct {
    scheduler *scheduler;
    suite_ledger *suite;
    harness_process sides[KP_SIDES];
    kp_side first;   /* Which side sets up first. */
    bool has_set_up; /* Any benchmark, so far. */
} live_pair;

/* One benchmark's part in a pair. */
typedef struct {
    ledger_entry *entry;
    bool runs[KP_SIDES];
    kp_result results[KP_SIDES];
    size_t visits, samples_per_visit; /* Of each side. */
    throttling throttle;
    int64_t started_ms;
} live_turn;

/* The suite's targets, made to speak the protocol for `wanted`, or if that is NULL, for all. */
KP_CHECKED kp_status live_targets(tool_target out[KP_SIDES], kp_arena *arena,
                                  const suite_ledger *suite, const ledger_entries *wanted,
                                  kp_error *err);
/* Starts `count` pairs at once, and waits until all are ready, so that no start-up runs beside a
 * timing. They end with `arena`, and borrow the targets. KP_FAILED or KP_TIMEOUT if one is not. */
KP_CHECKED kp_status live_pairs_start(live_pair *out, size_t count, scheduler *s, kp_arena *arena,
                                      suite_ledger *suite, const tool_target targets[KP_SIDES],
                                      kp_error *err);
bool live_pair_is_broken(const live_pair *pair);
/* Lets both processes exit, and fails as child_wait does. */
KP_CHECKED kp_status live_pair_close(live_pair *pair, kp_error *err);

/* The three steps of a turn, on the sides that run the benchmark. Trouble ends a side's result. */
KP_CHECKED kp_status live_set_up(live_turn *out, live_pair *pair, ledger_entry *entry, bool verify,
                                 kp_error *err);
KP_CHECKED kp_status live_visit(live_turn *turn, live_pair *pair, kp_error *err);
KP_CHECKED kp_status live_finish(live_turn *turn, live_pair *pair, kp_error *err);

/* Whether the turn went wrong in a way that may come only of the other side's being there. */
bool live_turn_was_crowded(const live_turn *turn, const live_pair *pair);
/* From now on, the benchmark's sides take turns. */
void live_turn_leave_alone(const live_turn *turn, const live_pair *pair);
/* NaN unless both sides were visited. */
kp_pair live_turn_figures(const live_turn *turn);
