/* The live schedule: a base and a head process are alive together and take turns, milliseconds
 * apart, so that whatever disturbs one disturbs the other. */
#include "core/base/crypto.h"
#include "runner/measure/scheduler.h"
#include "runner/tools/protocol.h"

/* ABBA BAAB cancels a steady drift, and gives each side each place. Visits 0 and 1 are neighbours,
 * as are 2 and 3, and so on; so each side's Nth visit is next to the other's. */
static const bool other_side_visits[] = {0, 1, 1, 0, 1, 0, 0, 1};
_Static_assert(KP_COUNT(other_side_visits) / 2 == KP_LIVE_VISITS, "each side has half");

static kp_pair figures_of(const kp_result results[KP_SIDES])
{
    return kp_pair_of_visits(results[KP_BASE].figures.samples.items,
                             results[KP_HEAD].figures.samples.items, SAMPLES_PER_VISIT);
}

static bool both_ok(const kp_result results[KP_SIDES])
{
    return results[KP_BASE].status == KP_RESULT_OK && results[KP_HEAD].status == KP_RESULT_OK;
}

static kp_status measure(scheduler *s, harness_process harnesses[KP_SIDES], kp_side first,
                         ledger_entry *entry, kp_error *err)
{
    kp_side second = kp_other(first);
    kp_result results[KP_SIDES];
    results[KP_BASE] = results[KP_HEAD] = protocol_blank_result(&entry->sides[KP_HEAD]);
    KP_TRY(protocol_setup(&harnesses[first], &results[first], false, err));
    KP_TRY(protocol_setup(&harnesses[second], &results[second], false, err));
    results[second].figures.batch =
        protocol_agree_batch(results[second].figures.batch, results[first].figures.batch);

    throttle_watch clocks = throttle_start(s->gpu, &s->clocks);
    kp_side opener = kp_random_bit() ? KP_HEAD : KP_BASE;
    for (size_t i = 0; i < KP_COUNT(other_side_visits) && both_ok(results); i++) {
        kp_side side = other_side_visits[i] ? kp_other(opener) : opener;
        KP_TRY(protocol_visit(&harnesses[side], &results[side], err));
        throttle_sample(&clocks, side);
    }
    throttling throttle = throttle_end(&clocks);

    KP_TRY(protocol_finish(&harnesses[first], &results[first], err));
    KP_TRY(protocol_finish(&harnesses[second], &results[second], err));
    if (harnesses[KP_BASE].out_of_memory || harnesses[KP_HEAD].out_of_memory) {
        observer_note(s->watcher, "%s: out of memory with both sides set up, so they take turns",
                      results[KP_HEAD].id.name);
        entry->alone = true;
        return KP_OK;
    }
    scheduler_record_pair(s, entry, results, both_ok(results) ? figures_of(results) : (kp_pair){0},
                          throttle);
    return KP_OK;
}

/* Measures from `*next` on with one pair of processes, until one of them breaks. */
static kp_status run_pair(size_t *next, scheduler *s, kp_arena *scratch, suite_ledger *suite,
                          const ledger_entries *wanted, kp_error *err)
{
    harness_process harnesses[KP_SIDES];
    kp_side first = suite->first, second = kp_other(first);
    /* CUDA takes a second or so to start and to end, so the sides do both at the same time. */
    KP_TRY(protocol_start(&harnesses[first], scratch, &suite->targets[first], err));
    KP_TRY(protocol_start(&harnesses[second], scratch, &suite->targets[second], err));
    KP_TRY(protocol_await_ready(&harnesses[first], err));
    KP_TRY(protocol_await_ready(&harnesses[second], err));
    while (*next < wanted->count && scheduler_budget_spent(s) < 1 && !harnesses[KP_BASE].broken &&
           !harnesses[KP_HEAD].broken)
        KP_TRY(measure(s, harnesses, first, wanted->items[(*next)++], err));
    for (kp_side side = 0; side < KP_SIDES; side++)
        child_hang_up(harnesses[side].process);
    for (kp_side side = 0; side < KP_SIDES; side++)
        KP_TRY(protocol_close(&harnesses[side], err));
    return KP_OK;
}

kp_status live_round(scheduler *s, suite_ledger *suite, const ledger_entries *wanted, kp_error *err)
{
    for (size_t next = 0; next < wanted->count && scheduler_budget_spent(s) < 1;) {
        kp_arena scratch = {0};
        kp_status status = run_pair(&next, s, &scratch, suite, wanted, err);
        kp_arena_free(&scratch);
        if (!child_is_to_blame(status)) {
            KP_TRY(status);
            continue;
        }
        /* Each started alone in the survey. If it now fails alone too, that will be reported. */
        observer_note(s->watcher, "%s: the two sides cannot run together, so they take turns: %s",
                      suite->name, err->message);
        suite->live = false;
        break;
    }
    return KP_OK;
}
