/* The alternating schedule: one whole process of one side, then one of the other. */
#include "runner/job/session.h"
#include "runner/job/tick.h"

#include <string.h>

/* A crash takes a whole command with it. To find the benchmark behind it, the list is halved again
 * and again, which helps if the command obeys $KERNELPACE_BENCHMARKS. In case it does not, a suite
 * has a fixed allowance of failed runs, and a hang uses up more of it. */
enum { ALLOWANCE_USED_BY_A_FAILURE = 1, ALLOWANCE_USED_BY_A_HANG = 4 };

/* One side's part of a round. `wanted`, `results` and `entries` run in step. */
typedef struct {
    session *session;
    suite_ledger *suite;
    kp_side side;
    kp_arena *scratch;
    size_t count;
    tally **entries;
    kp_result *wanted;
    kp_result **results; /* NULL until the process has given one. */
} turn;

static void give_failure(turn *t, size_t index, const char *reason)
{
    kp_result *failed = KP_NEW(t->scratch, kp_result, 1);
    *failed = kp_result_named(t->wanted[index].name);
    kp_result_end(failed, KP_RESULT_FAILED, kp_strdup(t->scratch, reason));
    t->results[index] = failed;
}

/* True if the process said of any wanted benchmark that it failed. */
static bool take_results(turn *t, kp_results *given, size_t from, size_t to)
{
    kp_map by_key = {0};
    for (size_t i = 0; i < given->benchmarks.count; i++) {
        kp_result *result = &given->benchmarks.items[i];
        if (ledger_find(t->suite, t->scratch, result))
            kp_map_put(&by_key, t->scratch, kp_result_key(t->scratch, result), result);
    }
    bool any_failed = false;
    for (size_t i = from; i < to; i++) {
        t->results[i] = kp_map_get(&by_key, kp_result_key(t->scratch, &t->wanted[i]));
        any_failed |= t->results[i] && t->results[i]->status == KP_RESULT_FAILED;
    }
    return any_failed;
}

static kp_status run_range(turn *t, size_t from, size_t to, kp_error *err)
{
    const tool *driver = t->suite->tools[t->side];
    tool_request request = {&t->suite->targets[t->side], &t->session->selection, t->wanted + from,
                            to - from};
    kp_results given = {0};
    kp_status status = driver->run(&given, t->scratch, &request, err);
    if (status != KP_OK && !child_is_to_blame(status))
        return status;
    bool explained = take_results(t, &given, from, to);

    if (status != KP_OK && !explained) {
        t->suite->isolation_left -=
            status == KP_TIMEOUT ? ALLOWANCE_USED_BY_A_HANG : ALLOWANCE_USED_BY_A_FAILURE;
        if (to - from > 1 && !driver->speaks_protocol && t->suite->isolation_left > 0) {
            KP_TRY(run_range(t, from, (from + to) / 2, err));
            return run_range(t, (from + to) / 2, to, err);
        }
    }
    /* Figures from a process that failed and did not say why are not to be trusted. */
    for (size_t i = from; i < to; i++)
        if (status != KP_OK && (!explained || !t->results[i]))
            give_failure(t, i, err->message);
    return KP_OK;
}

/* `other` is the side that went first, or NULL. */
static kp_status take_turn(turn *t, const turn *other, const tally_list *wanted, kp_error *err)
{
    t->entries = KP_NEW(t->scratch, tally *, wanted->count);
    t->wanted = KP_NEW(t->scratch, kp_result, wanted->count);
    t->results = KP_NEW(t->scratch, kp_result *, wanted->count);
    for (size_t i = 0, theirs = 0; i < wanted->count; i++) {
        tally *entry = wanted->items[i];
        bool they_ran = other && theirs < other->count && other->entries[theirs] == entry;
        const kp_result *their_result = they_ran ? other->results[theirs++] : NULL;
        if (!tally_runs_on(entry, t->side))
            continue;
        t->entries[t->count] = entry;
        t->wanted[t->count] = entry->sides[t->side];
        t->wanted[t->count++].batch = their_result ? their_result->batch : 0;
    }
    if (t->count)
        KP_TRY(run_range(t, 0, t->count, err));

    for (size_t i = 0; i < t->count; i++) {
        if (!t->results[i] && t->entries[i]->presence[t->side] == ASSUMED)
            t->entries[i]->presence[t->side] = ABSENT;
        else if (!t->results[i])
            give_failure(t, i, "an earlier run reported it, but this one did not");
    }
    return KP_OK;
}

static kp_pair figures_of(const kp_result results[KP_SIDES])
{
    const double *samples[KP_SIDES];
    size_t counts[KP_SIDES];
    for (kp_side side = 0; side < KP_SIDES; side++) {
        bool has_samples = results[side].samples.count;
        samples[side] = has_samples ? results[side].samples.items : &results[side].value;
        counts[side] = has_samples ? results[side].samples.count : 1;
    }
    return kp_pair_of(samples[KP_BASE], counts[KP_BASE], samples[KP_HEAD], counts[KP_HEAD],
                      results[KP_HEAD].higher_is_better);
}

/* Only a time comes from a clock: a count that differs by one has changed. */
static void infer_resolution(tally *entry)
{
    kp_result *base = &entry->sides[KP_BASE], *head = &entry->sides[KP_HEAD];
    if (tally_is_paired(entry) && kp_equal(base->unit, "ns") && kp_equal(head->unit, "ns"))
        base->resolution = head->resolution = tick_infer_ns(&base->samples, &head->samples);
}

static void record(session *s, const turn turns[KP_SIDES], const tally_list *wanted,
                   const char *throttle)
{
    size_t next[KP_SIDES] = {0};
    for (size_t i = 0; i < wanted->count; i++) {
        tally *entry = wanted->items[i];
        const kp_result *found[KP_SIDES] = {0};
        for (kp_side side = 0; side < KP_SIDES; side++)
            if (next[side] < turns[side].count && turns[side].entries[next[side]] == entry)
                found[side] = turns[side].results[next[side]++];

        if (found[KP_BASE] && found[KP_HEAD]) {
            const kp_result results[KP_SIDES] = {*found[KP_BASE], *found[KP_HEAD]};
            session_record_pair(s, entry, results, figures_of(results), throttle);
            if (results[KP_BASE].resolution == 0 && results[KP_HEAD].resolution == 0)
                infer_resolution(entry);
            continue;
        }
        for (kp_side side = 0; side < KP_SIDES; side++)
            if (found[side])
                tally_record(entry, s->arena, side, found[side], true);
    }
}

kp_status alternating_round(session *s, suite_ledger *suite, const tally_list *wanted,
                            kp_error *err)
{
    if (wanted->count == 0 || session_budget_spent(s) >= 1)
        return KP_OK;
    kp_arena scratch = {0};
    turn turns[KP_SIDES];
    for (kp_side side = 0; side < KP_SIDES; side++)
        turns[side] = (turn){s, suite, side, &scratch, .count = 0};

    kp_status status = take_turn(&turns[suite->first], NULL, wanted, err);
    const char *throttle = session_read_throttle(s);
    if (status == KP_OK)
        status = take_turn(&turns[kp_other(suite->first)], &turns[suite->first], wanted, err);
    const char *throttle_after = session_read_throttle(s);
    if (status == KP_OK)
        record(s, turns, wanted, throttle ? throttle : throttle_after);
    kp_arena_free(&scratch);
    return status;
}
