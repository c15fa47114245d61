/* The time for which a job measures, as its schedules see it. */
#pragma once

#include "core/compare/row.h"
#include "runner/measure/ledger.h"
#include "runner/measure/throttle.h"
#include "runner/workspace/side.h"

typedef struct {
    kp_arena *arena;
    const job_request *request;
    const job_side *sides;
    kp_measurement *measurement; /* Takes the environments and the warnings as they come. */
    /* While suites are timed, it also counts as cancelled once the budget has ended. So any step
     * can end with KP_CANCELLED, and must leave the ledger true. */
    const observer *watcher;
    tool_selection selection;
    KP_LIST(suite_ledger) suites;
    kp_quantiles quantiles; /* For as many benchmarks as have a pair. */

    kp_sparing sparing;
    job_builds builds;
    input_watch opened;

    int64_t started_ms, deadline_ms;
    const char *doing;            /* The benchmark or the suite at work. */
    int64_t first_run_started_ms; /* If that is its first run; else 0. */
    int64_t next_progress_ms;
    int64_t reserve_for_causes_ms; /* Comes off the deadline once a benchmark is slower. */
    bool has_early_forecast, has_whole_forecast;

    const gpu *gpu; /* May be NULL. */
    throttle_history clocks;
    bool cuda_reaches_gpu; /* A trial has shown that. */
} scheduler;

double scheduler_left_ms(const scheduler *s);

/* The suite, ready to run on that side and device with those variables. */
tool_target scheduler_target(const scheduler *s, const job_side *side, const kp_suite *suite,
                             kp_device device, const kp_properties *env);
/* NULL if no suite of that name is being timed. */
suite_ledger *scheduler_suite(const scheduler *s, const char *name);
/* The benchmark's entry, which is added if need be. NULL if the job is not about it. */
ledger_entry *scheduler_entry(scheduler *s, suite_ledger *suite, const kp_result *benchmark);

/* Records a failure that no benchmark accounts for, unless the side has one already. */
void scheduler_fail_suite(scheduler *s, suite_ledger *suite, kp_side side, const char *reason);

/* Records one pair of processes. If either result has ended, it records just that. A pair that was
 * throttled, or whose sides had unequal clocks, is dropped, to be measured again, a few times for
 * each benchmark. */
void scheduler_record_pair(scheduler *s, ledger_entry *entry, const kp_result results[KP_SIDES],
                           kp_pair pair, throttling throttle);

/* Brings `quantiles` up to date. */
void scheduler_count_compared(scheduler *s);
/* The verdict on a paired benchmark if measuring ended now. It also sets `settled`. */
kp_verdict scheduler_judge(const scheduler *s, ledger_entry *entry);
