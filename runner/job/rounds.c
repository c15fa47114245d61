#include "runner/job/rounds.h"

#include "core/base/crypto.h"
#include "core/compare/row.h"

/* From here on, the budget goes to the benchmarks that would be flagged on only a few pairs. */
static const double last_of_the_budget = 0.8;

typedef enum { NOT_NEEDED, NEEDED, URGENT } need;

static size_t count_compared(const session *s)
{
    size_t compared = 0;
    for (size_t i = 0; i < s->suites.count; i++)
        for (size_t j = 0; j < s->suites.items[i].tallies.count; j++)
            compared += s->suites.items[i].tallies.items[j]->sides[KP_HEAD].pairs.count > 0;
    return compared;
}

/* A side with no partner is measured once, for its value. */
static bool lacks_samples(const tally *entry)
{
    for (kp_side side = 0; side < KP_SIDES; side++)
        if (tally_runs_on(entry, side) && entry->sides[side].samples.count == 0)
            return true;
    return false;
}

static need assess(tally *entry, kp_arena *scratch, const kp_quantiles *quantiles)
{
    const kp_result *base = &entry->sides[KP_BASE], *head = &entry->sides[KP_HEAD];
    if (lacks_samples(entry))
        return URGENT;
    if (!tally_is_paired(entry))
        return NOT_NEEDED;
    kp_rule rule = kp_rule_for(quantiles, entry->threshold, base, head);
    entry->settled =
        kp_why_incomparable(scratch, base, head) || kp_paired_settled(&rule, &head->pairs);
    if (entry->settled)
        return NOT_NEEDED;
    kp_finding finding = kp_paired_verdict(&rule, &head->pairs).finding;
    return finding == KP_WORSE || finding == KP_BETTER ? URGENT : NEEDED;
}

/* What each suite is to measure, by schedule. */
typedef struct {
    tally_list live, alternating;
} plan;

/* Gives how many benchmarks have at least that need. */
static size_t make_plans(plan *plans, session *s, kp_arena *scratch, need least)
{
    kp_quantiles quantiles = kp_quantiles_for(count_compared(s));
    size_t count = 0;
    for (size_t i = 0; i < s->suites.count; i++) {
        const suite_ledger *suite = &s->suites.items[i];
        for (size_t j = 0; j < suite->tallies.count; j++) {
            tally *entry = suite->tallies.items[j];
            if (assess(entry, scratch, &quantiles) < least)
                continue;
            bool live = suite->live && !entry->alone && tally_is_paired(entry);
            tally_list *list = live ? &plans[i].live : &plans[i].alternating;
            *KP_PUSH(scratch, list) = entry;
            count++;
        }
    }
    return count;
}

static kp_status run_round(bool *finished, session *s, kp_arena *scratch, kp_error *err)
{
    plan *plans = KP_NEW(scratch, plan, s->suites.count);
    size_t count = 0;
    if (session_budget_spent(s) >= last_of_the_budget)
        count = make_plans(plans, s, scratch, URGENT);
    if (count == 0)
        count = make_plans(plans, s, scratch, NEEDED);
    *finished = count == 0 || session_budget_spent(s) >= 1;

    for (size_t i = 0; !*finished && i < s->suites.count; i++) {
        suite_ledger *suite = &s->suites.items[i];
        /* In every two rounds each side starts once, and chance says which does so first. */
        if (suite->rounds++ % 2)
            suite->first = kp_other(suite->first);
        else
            suite->first = kp_random_bit() ? KP_HEAD : KP_BASE;
        KP_TRY(live_round(s, suite, &plans[i].live, err));
        KP_TRY(alternating_round(s, suite, &plans[i].alternating, err));
    }
    return KP_OK;
}

kp_status rounds_run(session *s, kp_error *err)
{
    for (bool finished = false; !finished;) {
        KP_TRY(observer_check(s->watcher, err));
        kp_arena scratch = {0};
        kp_status status = run_round(&finished, s, &scratch, err);
        kp_arena_free(&scratch);
        KP_TRY(status);
    }
    return KP_OK;
}
