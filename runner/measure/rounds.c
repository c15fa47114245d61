#include "runner/measure/rounds.h"

#include "core/base/clock.h"
#include "core/base/crypto.h"
#include "core/compare/row.h"

#include <math.h>
#include <stdlib.h>

static const double suspect_factor = 1.5;

typedef enum { NOT_NEEDED, NEEDED, UNMEASURED, SUSPECT } need;

static size_t count_compared(const scheduler *s)
{
    size_t compared = 0;
    for (size_t i = 0; i < s->suites.count; i++)
        for (size_t j = 0; j < s->suites.items[i].entries.count; j++)
            compared += s->suites.items[i].entries.items[j]->sides[KP_HEAD].pairs.count > 0;
    return compared;
}

/* A side with no partner is measured once, for its value. */
static bool lacks_samples(const ledger_entry *entry)
{
    for (kp_side side = 0; side < KP_SIDES; side++)
        if (entry_runs_on(entry, side) && entry->sides[side].figures.samples.count == 0)
            return true;
    return false;
}

static need assess(ledger_entry *entry, kp_arena *scratch, const kp_quantiles *quantiles)
{
    const kp_result *base = &entry->sides[KP_BASE], *head = &entry->sides[KP_HEAD];
    bool looks_changed = entry_suspicion(entry) > log(suspect_factor);
    if (lacks_samples(entry))
        return looks_changed ? SUSPECT : UNMEASURED;
    if (!entry_is_paired(entry))
        return NOT_NEEDED;
    kp_rule rule = kp_rule_for(quantiles, entry->threshold, base, head);
    kp_pairs pairs = kp_pairs_at_equal_work(scratch, base, head);
    entry->settled = kp_why_incomparable(scratch, base, head) || kp_paired_settled(&rule, &pairs);
    if (entry->settled)
        return NOT_NEEDED;
    kp_finding finding = kp_paired_verdict(&rule, &pairs).finding;
    bool would_be_flagged = finding == KP_WORSE || finding == KP_BETTER || finding == KP_SUSPECT;
    return looks_changed || would_be_flagged ? SUSPECT : NEEDED;
}

/* What each suite is to measure, by schedule. */
typedef struct {
    ledger_entries live, alternating;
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

/* Of the benchmarks with at least that need, the most pressing first. */
static plan *make_plans(scheduler *s, kp_arena *scratch, need least)
{
    kp_quantiles quantiles = kp_quantiles_for(count_compared(s));
    plan *plans = KP_NEW(scratch, plan, s->suites.count);
    for (size_t i = 0; i < s->suites.count; i++) {
        const suite_ledger *suite = &s->suites.items[i];
        for (size_t j = 0; j < suite->entries.count; j++) {
            ledger_entry *entry = suite->entries.items[j];
            if (assess(entry, scratch, &quantiles) < least)
                continue;
            bool live = suite->live && !entry->alone && entry_is_paired(entry);
            ledger_entries *list = live ? &plans[i].live : &plans[i].alternating;
            *KP_PUSH(scratch, list) = entry;
        }
        if (plans[i].alternating.count)
            qsort(plans[i].alternating.items, plans[i].alternating.count, sizeof(ledger_entry *),
                  least == SUSPECT ? by_suspicion : by_fewest_pairs);
    }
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
        /* In every two rounds each side starts once, and chance says which does so first. */
        kp_side last_first = suite->first;
        suite->first = suite->rounds % 2 ? kp_other(last_first)
                       : kp_random_bit() ? KP_HEAD
                                         : KP_BASE;
        status = live_round(s, suite, &plans[i].live, err);
        /* Before the reserve, a smaller chunk still would be mostly start-up. */
        if (status == KP_OK && !(suite->squeezed && least == NEEDED && until_ms < s->deadline_ms))
            status = alternating_round(&measured, s, suite, &plans[i].alternating, until_ms, err);
        suite->first = measured ? suite->first : last_first;
        suite->rounds += measured;
        *progressed |= measured;
    }
    kp_arena_free(&scratch);
    return status;
}

/* The end of the budget is kept for the benchmarks that look changed, to confirm or clear them.
 * Where few rounds fit, that is the only way to a verdict, so it gets more. */
static int64_t reserve_for_suspects_ms(const scheduler *s)
{
    enum { FEW_ROUNDS = 8 };
    double round_ms = 0;
    for (size_t i = 0; i < s->suites.count; i++)
        round_ms += s->suites.items[i].live ? 0 : s->suites.items[i].pace.latest.ms;
    int64_t left_ms = s->deadline_ms - kp_monotonic_ms();
    return FEW_ROUNDS * round_ms > (double)left_ms ? left_ms / 2 : left_ms / 5;
}

kp_status rounds_run(scheduler *s, kp_error *err)
{
    int64_t reserve_ms = reserve_for_suspects_ms(s);
    for (bool progressed = true; progressed;) {
        progressed = false;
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
