#include "runner/measure/live.h"

#include "runner/measure/live_pair.h"
#include "runner/measure/sparing.h"
#include "runner/probe/usage.h"

#include <math.h>

/* Each process that has started CUDA holds some hundred megabytes of the card. */
enum { MOST_PAIRS_AT_ONCE = 8, MOST_PAIRS_ON_A_GPU = 3, WORTH_OVERLAPPING_MS = 500 };

static size_t pairs_that_fit(const suite_ledger *suite)
{
    const suite_start_up *start_up = &suite->start_up;
    const tool_target *head = &suite->targets[KP_HEAD];
    bool starts_on_one_core =
        suite->tools[KP_HEAD]->speaks_protocol && head->suite->pin && !head->may_use_gpu;
    if (suite->tools[KP_HEAD]->is_script || start_up->is_one_at_a_time ||
        start_up->ms < WORTH_OVERLAPPING_MS || start_up->memory_bytes == 0)
        return 1;
    double by_cores =
        (starts_on_one_core ? 1 : usage_cores()) * start_up->ms / fmax(1, start_up->cpu_ms);
    /* The rest is left for the benchmarks' own data. */
    double memory_bytes = (double)usage_free_memory_bytes() / 4;
    if (head->box)
        memory_bytes = fmin(memory_bytes, (double)head->box->limits.memory_bytes / 2);
    double fit = fmin(by_cores, memory_bytes / (double)start_up->memory_bytes);
    return (size_t)fmax(1, fmin(fit, head->may_use_gpu ? MOST_PAIRS_ON_A_GPU : MOST_PAIRS_AT_ONCE));
}

static size_t pairs_to_start(const scheduler *s, const suite_ledger *suite,
                             const ledger_entries *wanted)
{
    size_t useful = 1;
    double work_ms = 0;
    for (size_t i = 0; i < wanted->count; i++) {
        const ledger_entry *entry = wanted->items[i];
        size_t pairs = entry->sides[KP_HEAD].pairs.count;
        if (sparing_guard(s, entry) == GUARD_NONE && kp_paired_next_look(pairs) - pairs > useful)
            useful = kp_paired_next_look(pairs) - pairs;
        work_ms += entry->pair_ms;
    }
    /* Others wait meanwhile, so the pairs together take no longer than a few start-ups. */
    double affordable = fmin(4 * suite->start_up.ms, scheduler_left_ms(s) / 2) / fmax(1, work_ms);
    return (size_t)fmax(1, fmin(fmin((double)useful, affordable), (double)pairs_that_fit(suite)));
}

static bool needs_a_pair(const scheduler *s, const suite_ledger *suite, ledger_entry *entry)
{
    if (!entry_is_live(suite, entry) || entry->pair_ms > scheduler_left_ms(s))
        return false;
    scheduler_judge(s, entry);
    return !entry->settled && sparing_guard(s, entry) != GUARD_CLEARED;
}

static kp_status take_turn(live_pair *pair, ledger_entry *entry, bool has_company, kp_error *err)
{
    live_turn turn;
    KP_TRY(live_set_up(&turn, pair, entry, false, err));
    KP_TRY(live_visit(&turn, pair, err));
    KP_TRY(live_finish(&turn, pair, err));
    if (!live_turn_was_crowded(&turn, pair) && turn.visits)
        scheduler_record_pair(pair->scheduler, entry, turn.results, live_turn_figures(&turn),
                              turn.throttle);
    else if (has_company)
        pair->suite->start_up.is_one_at_a_time = true;
    else
        live_turn_leave_alone(&turn, pair);
    return KP_OK;
}

/* Goes through `wanted` with each of some fresh pairs. A pair ends early if a process breaks, and
 * `*next` is then the first benchmark that none of them came to. */
static kp_status run_pairs(size_t *next, size_t count, scheduler *s, kp_arena *scratch,
                           suite_ledger *suite, const ledger_entries *wanted, kp_error *err)
{
    tool_target *targets = KP_NEW(scratch, tool_target, KP_SIDES);
    live_pair *pairs = KP_NEW(scratch, live_pair, count);
    size_t first = *next;
    KP_TRY(live_targets(targets, scratch, suite, wanted, err));
    KP_TRY(live_pairs_start(pairs, count, s, scratch, suite, targets, err));
    for (size_t i = 0; i < count && (i == 0 || !suite->start_up.is_one_at_a_time); i++) {
        if (i)
            pairs[i].first = ledger_take_turns(suite);
        size_t at = first;
        for (; at < wanted->count && !live_pair_is_broken(&pairs[i]); at++)
            if (needs_a_pair(s, suite, wanted->items[at]))
                KP_TRY(take_turn(&pairs[i], wanted->items[at], count > 1, err));
        *next = at > *next ? at : *next;
        KP_TRY(live_pair_close(&pairs[i], err));
    }
    return KP_OK;
}

kp_status live_round(scheduler *s, suite_ledger *suite, const ledger_entries *wanted, kp_error *err)
{
    /* Once can be chance, as when two processes clean up one temporary folder. */
    bool has_failed = false;
    for (size_t next = 0; suite->live && next < wanted->count;) {
        kp_arena scratch = {0};
        size_t count = pairs_to_start(s, suite, wanted);
        kp_status status = run_pairs(&next, count, s, &scratch, suite, wanted, err);
        kp_arena_free(&scratch);
        if (!child_is_to_blame(status)) {
            KP_TRY(status);
        } else if (count > 1) {
            suite->start_up.is_one_at_a_time = true;
        } else if (!has_failed) {
            has_failed = true;
            next = 0;
        } else {
            /* If a side fails alone too, that will be reported. */
            observer_note(s->watcher,
                          "%s: the two sides cannot run together, so they take turns: %s",
                          suite->name, err->message);
            suite->live = false;
        }
    }
    return KP_OK;
}
