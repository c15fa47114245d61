/* The time for which a job holds the GPU, as its schedules see it. */
#pragma once

#include "runner/measure/ledger.h"
#include "runner/measure/throttle.h"
#include "runner/workspace/side.h"

typedef struct {
    kp_arena *arena;
    const observer *watcher;
    tool_selection selection;
    KP_LIST(suite_ledger) suites;
    int64_t deadline_ms; /* When the budget ends. */
    int64_t progress_ms;

    const gpu *gpu; /* May be NULL. */
    throttle_history clocks;
    bool cuda_reaches_gpu; /* A trial has shown that. */
} scheduler;

double scheduler_budget_spent(const scheduler *s);

/* The suite, ready to run on that side and device with those variables. */
tool_target scheduler_target(const scheduler *s, const job_side *side, const kp_suite *suite,
                             kp_device device, const kp_properties *env);

/* Records a failure that no benchmark accounts for, unless the side has one already. */
void scheduler_fail_suite(scheduler *s, suite_ledger *suite, kp_side side, const char *reason);

/* Records one pair of processes. If either result has ended, it records just that. A pair that was
 * throttled, or whose sides had unequal clocks, is dropped, to be measured again, a few times for
 * each benchmark. */
void scheduler_record_pair(scheduler *s, ledger_entry *entry, const kp_result results[KP_SIDES],
                           kp_pair pair, throttling throttle);

/* Each schedule gives each of `wanted` one more pair, as far as the time lasts. */
KP_CHECKED kp_status live_round(scheduler *s, suite_ledger *suite, const ledger_entries *wanted,
                                kp_error *err);
/* This one also takes benchmarks that only one side runs. It starts, in their order, only
 * those that it expects to end by `until_ms`, sets `*progressed` if that is anything, and leaves
 * the rest in `wanted`. */
KP_CHECKED kp_status alternating_round(bool *progressed, scheduler *s, suite_ledger *suite,
                                       ledger_entries *wanted, int64_t until_ms, kp_error *err);
