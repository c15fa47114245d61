#include "runner/measure/rounds.h"

#include "core/base/clock.h"
#include "runner/measure/alternating.h"
#include "runner/measure/first_pair.h"
#include "runner/measure/live.h"
#include "runner/measure/progress.h"
#include "runner/measure/sparing.h"

#include <math.h>
#include <stdlib.h>

enum { ROUNDS_WORTH_STARTING = 4 };

typedef enum { NOT_NEEDED, NEEDED, UNMEASURED, SUSPECT, LIKELIEST_SUSPECT } need;

/* A side with no partner is measured once, for its value. */
static bool lacks_samples(const ledger_entry *entry)
{
    for (kp_side side = 0; side < KP_SIDES; side++)
        if (entry_runs_on(entry, side) && entry->sides[side].figures.samples.count == 0)
            return true;
    return false;
}

static need assess(const scheduler *s, const suite_ledger *suite, ledger_entry *entry)
{
    guard_state guard = sparing_guard(s, entry);
    if (entry->untried || guard == GUARD_CLEARED)
        return NOT_NEEDED;
    bool looks_changed = entry_looks_changed(entry);
    /* Until all have run once, the whole suite may yet turn out to be unaffected. */
    if (guard == GUARD_WANTED && !looks_changed)
        return suite->reach.is_known ? NEEDED : NOT_NEEDED;
    if (lacks_samples(entry))
        return looks_changed ? SUSPECT : UNMEASURED;
    if (!entry_is_paired(entry))
        return NOT_NEEDED;
    kp_finding finding = scheduler_judge(s, entry).finding;
    if (entry->settled)
        return NOT_NEEDED;
    if (looks_changed && entry->is_likeliest &&
        entry->sides[KP_HEAD].pairs.count < KP_MIN_FLAGGING_PAIRS)
        return LIKELIEST_SUSPECT;
    bool would_be_flagged = finding == KP_WORSE || finding == KP_BETTER || finding == KP_SUSPECT;
    return looks_changed || would_be_flagged ? SUSPECT : NEEDED;
}

/* What each suite is to measure, by schedule. */
typedef struct {
    ledger_entries live, alternating;
    double ms; /* What that is expected to take. */
} plan;

static int by_suspicion(const void *a, const void *b)
{
    const ledger_entry *x = *(ledger_entry *const *)a, *y = *(ledger_entry *const *)b;
    double more = entry_suspicion(x) - entry_suspicion(y);
    return more != 0 ? (more < 0) - (more > 0)
                     : (x->position > y->position) - (x->position < y->position);
}

static int by_fewest_pairs(const void *a, const void *b)
{
    size_t x = (*(ledger_entry *const *)a)->sides[KP_HEAD].pairs.count;
    size_t y = (*(ledger_entry *const *)b)->sides[KP_HEAD].pairs.count;
    return x != y ? (x > y) - (x < y) : by_suspicion(a, b);
}

/* The time that a live benchmark has had, as weighed against the others'. */
static double share_ms(const scheduler *s, const ledger_entry *entry)
{
    enum { GUARD_WEIGHT = 16, SUSPECT_DISCOUNT = 4 };
    if (entry_looks_changed(entry))
        return entry->spent_ms / SUSPECT_DISCOUNT;
    return entry->spent_ms * (sparing_guard(s, entry) == GUARD_WANTED ? GUARD_WEIGHT : 1);
}

/* Cheap benchmarks get their pairs before dear ones get a second. One that costs less than the
 * start-up that it shares never has to wait. */
static void put_off_the_dear(const scheduler *s, plan *plans)
{
    enum { CHEAP_MS = 1000 };
    double least_ms = INFINITY;
    for (size_t i = 0; i < s->suites.count; i++)
        for (size_t j = 0; j < plans[i].live.count; j++)
            least_ms = fmin(least_ms, share_ms(s, plans[i].live.items[j]));
    for (size_t i = 0; i < s->suites.count; i++) {
        const suite_ledger *suite = &s->suites.items[i];
        double fair_ms =
            fmax(2 * least_ms, (double)suite->rounds * fmax(CHEAP_MS, suite->start_up.ms));
        size_t kept = 0;
        for (size_t j = 0; j < plans[i].live.count; j++)
            if (share_ms(s, plans[i].live.items[j]) <= fair_ms)
                plans[i].live.items[kept++] = plans[i].live.items[j];
        plans[i].live.count = kept;
    }
}

static double plan_ms(const suite_ledger *suite, const ledger_entries *wanted)
{
    double ms = wanted->count ? ledger_start_up_ms(suite) : 0;
    for (size_t i = 0; i < wanted->count; i++)
        ms += entry_cost_ms(suite, wanted->items[i]);
    return ms;
}

/* Of the benchmarks with at least that need, the most pressing first. */
static plan *make_plans(scheduler *s, kp_arena *scratch, need least)
{
    scheduler_count_compared(s);
    plan *plans = KP_NEW(scratch, plan, s->suites.count);
    for (size_t i = 0; i < s->suites.count; i++) {
        const suite_ledger *suite = &s->suites.items[i];
        for (size_t j = 0; j < suite->entries.count; j++) {
            ledger_entry *entry = suite->entries.items[j];
            if (assess(s, suite, entry) < least)
                continue;
            if (!entry_is_live(suite, entry))
                *KP_PUSH(scratch, &plans[i].alternating) = entry;
            else if (suite->start_up.ms + entry->pair_ms < scheduler_left_ms(s))
                *KP_PUSH(scratch, &plans[i].live) = entry;
        }
        if (plans[i].alternating.count)
            qsort(plans[i].alternating.items, plans[i].alternating.count, sizeof(ledger_entry *),
                  least >= SUSPECT ? by_suspicion : by_fewest_pairs);
    }
    put_off_the_dear(s, plans);
    for (size_t i = 0; i < s->suites.count; i++)
        plans[i].ms = plan_ms(&s->suites.items[i], &plans[i].live) +
                      plan_ms(&s->suites.items[i], &plans[i].alternating);
    return plans;
}

static kp_status run_round(bool *progressed, scheduler *s, need least, int64_t until_ms,
                           kp_error *err)
{
    kp_arena scratch = {0};
    plan *plans = make_plans(s, &scratch, least);
    kp_status status = observer_check(s->watcher, err);
    for (size_t i = 0; status == KP_OK && i < s->suites.count && kp_monotonic_ms() < until_ms;
         i++) {
        suite_ledger *suite = &s->suites.items[i];
        bool measured = plans[i].live.count;
        kp_side last_first = suite->first;
        ledger_take_turns(suite);
        bool has_work = measured || plans[i].alternating.count;
        cubin_watch cubins =
            has_work ? cubin_watch_start(&scratch, s->sides) : (cubin_watch){.fd = -1};
        status = live_round(s, suite, &plans[i].live, err);
        /* A chunk that was cut to fit has used the time up to the reserve. What is left of that
         * time would go mostly to starting another. */
        bool is_used_up = suite->squeezed && least == NEEDED && until_ms < s->deadline_ms;
        if (status == KP_OK && !is_used_up)
            status = alternating_round(&measured, s, suite, &plans[i].alternating, until_ms, err);
        cubin_watch_end(suite->cubins, s->arena, &cubins);
        if (!measured) {
            suite->first = last_first;
            suite->rounds--;
        }
        *progressed |= measured;
    }
    kp_arena_free(&scratch);
    return status;
}

static double round_ms(scheduler *s, need least)
{
    kp_arena scratch = {0};
    const plan *plans = make_plans(s, &scratch, least);
    double ms = 0;
    for (size_t i = 0; i < s->suites.count; i++)
        ms += plans[i].ms;
    kp_arena_free(&scratch);
    return ms;
}

/* The benchmarks that look changed get rounds of their own, if that brings their verdicts much
 * sooner. `*allowance_ms` is what is left for that. */
static kp_status settle_suspects(scheduler *s, int64_t *allowance_ms, bool others_are_untried,
                                 kp_error *err)
{
    enum { WORTH_SAVING_MS = 2000 };
    for (bool progressed = true; progressed;) {
        double own_ms = round_ms(s, SUSPECT);
        bool is_much_sooner =
            others_are_untried || round_ms(s, NEEDED) > 2 * own_ms + WORTH_SAVING_MS;
        if (own_ms == 0 || own_ms * ROUNDS_WORTH_STARTING > (double)*allowance_ms ||
            !is_much_sooner)
            break;
        int64_t started_ms = kp_monotonic_ms();
        progressed = false;
        KP_TRY(run_round(&progressed, s, SUSPECT, started_ms + *allowance_ms, err));
        *allowance_ms -= kp_monotonic_ms() - started_ms;
    }
    return KP_OK;
}

static kp_status check_size(const scheduler *s, kp_error *err)
{
    size_t count = 0, most = s->request->most_benchmarks;
    for (size_t i = 0; i < s->suites.count; i++)
        count += s->suites.items[i].entries.count;
    if (most && count > most)
        return kp_fail(err, KP_INVALID,
                       "the suites have %zu benchmarks, and a server takes %zu from one job", count,
                       most);
    return KP_OK;
}

/* The suites take turns. With no `suspects_ms`, nothing else comes between. */
static kp_status run_first_pairs(scheduler *s, int64_t *suspects_ms, kp_error *err)
{
    for (bool any_untried = true; any_untried;) {
        any_untried = false;
        for (size_t i = 0; i < s->suites.count; i++) {
            suite_ledger *suite = &s->suites.items[i];
            if (!suite->is_listed || ledger_untried(suite))
                KP_TRY(first_pair_run(s, suite, err));
            KP_TRY(check_size(s, err));
            any_untried |= ledger_untried(suite) > 0;
        }
        if (!any_untried || !suspects_ms)
            continue;
        /* Their names and their times agree, so they get enough pairs to be flagged, at any cost.
         */
        for (bool progressed = true; progressed;) {
            progressed = false;
            KP_TRY(run_round(&progressed, s, LIKELIEST_SUSPECT, s->deadline_ms, err));
        }
        /* Near the end, a verdict on a suspect is worth more than a first pair of another. */
        if (3 * scheduler_left_ms(s) < (double)(s->deadline_ms - s->started_ms))
            *suspects_ms = (int64_t)(ROUNDS_WORTH_STARTING * scheduler_left_ms(s));
        KP_TRY(settle_suspects(s, suspects_ms, true, err));
    }
    return KP_OK;
}

/* The end of the budget is kept for the benchmarks that look changed, to confirm or clear them.
 * Where few rounds fit, that is the only way to a verdict, so it gets more. */
static int64_t reserve_for_suspects_ms(scheduler *s)
{
    enum { FEW_ROUNDS = 8 };
    double left_ms = scheduler_left_ms(s);
    return (int64_t)(FEW_ROUNDS * round_ms(s, NEEDED) > left_ms ? left_ms / 2 : left_ms / 5);
}

static kp_status run_pairs(scheduler *s, kp_error *err)
{
    int64_t suspects_ms = (int64_t)scheduler_left_ms(s) / 3;
    KP_TRY(run_first_pairs(s, &suspects_ms, err));
    int64_t reserve_ms = reserve_for_suspects_ms(s);
    for (bool progressed = true; progressed;) {
        progressed = false;
        KP_TRY(settle_suspects(s, &suspects_ms, false, err));
        KP_TRY(run_round(&progressed, s, NEEDED, s->deadline_ms - reserve_ms, err));
    }
    for (bool progressed = true; progressed;) {
        progressed = false;
        /* One more pair seldom decides, so the time goes to fewer suspects, for more pairs. */
        for (int rounds = 3; rounds > 0 && !progressed; rounds--) {
            int64_t now_ms = kp_monotonic_ms();
            KP_TRY(run_round(&progressed, s, SUSPECT, now_ms + (s->deadline_ms - now_ms) / rounds,
                             err));
        }
        for (need least = UNMEASURED; least > NOT_NEEDED && !progressed; least--)
            KP_TRY(run_round(&progressed, s, least, s->deadline_ms, err));
    }
    return KP_OK;
}

static void pass_log(void *context, kp_str bytes)
{
    const observer *outer = ((const scheduler *)context)->request->watcher;
    outer->log(outer->context, bytes);
}

static void pass_progress(void *context, const kp_progress *progress)
{
    const observer *outer = ((const scheduler *)context)->request->watcher;
    outer->progress(outer->context, progress);
}

/* It is asked several times a second, whatever the job waits for. */
static bool attend(void *context)
{
    scheduler *s = context;
    input_watch_poll(&s->opened);
    progress_show(s);
    return s->request->watcher->cancelled(s->request->watcher->context);
}

kp_status rounds_run(scheduler *s, int64_t budget_ms, bool pairs, kp_error *err)
{
    const observer *outer = s->request->watcher;
    s->started_ms = kp_monotonic_ms();
    s->deadline_ms = s->started_ms + budget_ms;
    observer *bounded = KP_NEW(s->arena, observer, 1);
    *bounded = (observer){pass_log, pass_progress, attend, s, s->deadline_ms};
    if (outer->deadline_ms && outer->deadline_ms < s->deadline_ms)
        bounded->deadline_ms = outer->deadline_ms;
    s->watcher = bounded;
    scheduler_count_compared(s);
    input_watch_open(&s->opened, &s->builds);
    KP_TRY(first_pair_add_suites(s, err));

    kp_status status = pairs ? run_pairs(s, err) : run_first_pairs(s, NULL, err);
    s->watcher = outer;
    KP_TRY(status == KP_CANCELLED ? observer_check(outer, err) : status);
    scheduler_count_compared(s);
    if (pairs)
        progress_close(s);
    for (size_t i = 0; i < s->suites.count; i++) {
        sparing_close(s, &s->suites.items[i]);
        ledger_close(&s->suites.items[i], s->arena, s->measurement);
    }
    return KP_OK;
}
