#include "runner/measure/live_pair.h"

#include "core/base/clock.h"
#include "core/base/crypto.h"
#include "runner/probe/usage.h"

#include <math.h>

/* ABBA BAAB cancels a steady drift, and gives each side each place. Each of these is a visit to one
 * side and then its neighbour, to the other. */
static const bool other_side_opens[KP_LIVE_VISITS] = {0, 1, 1, 0};
/* A call this slow is made once in a visit, and a turn makes no more visits once it has timed so
 * much. */
static const double slow_call_ns = 20e6, enough_timed_ns = 1e9;

kp_status live_targets(tool_target out[KP_SIDES], kp_arena *arena, const suite_ledger *suite,
                       const ledger_entries *wanted, kp_error *err)
{
    kp_results benchmarks = {0};
    for (size_t i = 0; wanted && i < wanted->count; i++)
        *KP_PUSH(arena, &benchmarks.benchmarks) = wanted->items[i]->sides[KP_HEAD];
    for (kp_side side = 0; side < KP_SIDES; side++) {
        out[side] = suite->targets[side];
        if (suite->tools[side]->adapt_to_protocol)
            KP_TRY(suite->tools[side]->adapt_to_protocol(&out[side], arena, &benchmarks, err));
    }
    return KP_OK;
}

static void note_start_up(const live_pair *pair, int64_t took_ms)
{
    suite_start_up *known = &pair->suite->start_up;
    *known = (suite_start_up){(double)took_ms, .is_one_at_a_time = known->is_one_at_a_time};
    for (kp_side side = 0; side < KP_SIDES; side++) {
        process_usage usage = usage_of_process(pair->sides[side].process->sender);
        known->cpu_ms += usage.cpu_ms;
        known->memory_bytes += usage.memory_bytes;
    }
}

kp_status live_pairs_start(live_pair *out, size_t count, scheduler *s, kp_arena *arena,
                           suite_ledger *suite, const tool_target targets[KP_SIDES], kp_error *err)
{
    int64_t started_ms = kp_monotonic_ms();
    s->doing = suite->name;
    for (size_t i = 0; i < count; i++) {
        out[i] = (live_pair){s, suite, .first = suite->first};
        for (kp_side side = 0; side < KP_SIDES; side++)
            KP_TRY(protocol_start(&out[i].sides[side], arena, &targets[side], err));
    }
    for (size_t i = 0; i < count; i++)
        for (int side = KP_HEAD; side >= KP_BASE; side--)
            KP_TRY(protocol_await_ready(&out[i].sides[side], err));
    if (count == 1)
        note_start_up(out, kp_monotonic_ms() - started_ms);
    return KP_OK;
}

bool live_pair_is_broken(const live_pair *pair)
{
    return pair->sides[KP_BASE].broken || pair->sides[KP_HEAD].broken;
}

kp_status live_pair_close(live_pair *pair, kp_error *err)
{
    /* CUDA takes a second or so to end, so the sides do that at the same time. */
    for (kp_side side = 0; side < KP_SIDES; side++)
        child_hang_up(pair->sides[side].process);
    for (kp_side side = 0; side < KP_SIDES; side++)
        KP_TRY(protocol_close(&pair->sides[side], err));
    return KP_OK;
}

static bool is_ok(const live_turn *turn, kp_side side)
{
    return turn->runs[side] && turn->results[side].status == KP_RESULT_OK;
}

/* Set-up may tune a kernel, and so needs the GPU to itself. On one core nothing would be gained. */
static bool can_set_up_together(const live_pair *pair)
{
    const tool_target *head = pair->sides[KP_HEAD].target;
    return !head->may_use_gpu && !head->core_from_last;
}

kp_status live_set_up(live_turn *out, live_pair *pair, ledger_entry *entry, bool verify,
                      kp_error *err)
{
    const kp_side order[] = {pair->first, kp_other(pair->first)};
    *out = (live_turn){entry, .started_ms = kp_monotonic_ms()};
    pair->has_set_up = true;
    pair->scheduler->doing = entry->sides[KP_HEAD].id.name;
    for (size_t i = 0; i < KP_SIDES; i++) {
        kp_side side = order[i];
        out->results[side] = protocol_blank_result(&entry->sides[side]);
        out->runs[side] = entry_runs_on(entry, side);
        if (!out->runs[side])
            continue;
        protocol_request_setup(&pair->sides[side], &out->results[side], verify);
        if (!can_set_up_together(pair))
            KP_TRY(protocol_await_setup(&pair->sides[side], &out->results[side], err));
    }
    for (kp_side side = 0; can_set_up_together(pair) && side < KP_SIDES; side++)
        if (out->runs[side])
            KP_TRY(protocol_await_setup(&pair->sides[side], &out->results[side], err));
    return KP_OK;
}

/* Gives the most visits that both sides can bear. */
static size_t agree_on_plan(live_turn *turn, const live_pair *pair)
{
    int64_t samples = SAMPLES_PER_VISIT, visits = KP_LIVE_VISITS;
    for (kp_side side = 0; side < KP_SIDES; side++) {
        const harness_process *harness = &pair->sides[side];
        if (!is_ok(turn, side))
            continue;
        bool is_known_slow = turn->entry->sides[side].figures.value >= slow_call_ns;
        samples = is_known_slow                     ? 1
                  : harness->most_samples < samples ? harness->most_samples
                                                    : samples;
        visits = harness->most_visits < visits ? harness->most_visits : visits;
    }
    turn->samples_per_visit = (size_t)samples;
    kp_figures *second = &turn->results[kp_other(pair->first)].figures;
    if (is_ok(turn, KP_BASE) && is_ok(turn, KP_HEAD))
        second->batch =
            protocol_agree_batch(second->batch, turn->results[pair->first].figures.batch);
    return (size_t)visits;
}

/* After its last job a pool of threads may spin, for 200 ms in LLVM's OpenMP, and would take cores
 * from the other side. A pinned harness program has no such pool. */
static kp_status visit_alone(live_turn *turn, live_pair *pair, kp_side side, kp_error *err)
{
    const child *idle = pair->sides[kp_other(side)].process;
    bool pauses =
        !pair->suite->tools[side]->speaks_protocol || !pair->sides[side].target->suite->pin;
    if (pauses)
        child_pause_sender(idle, true);
    kp_status status =
        protocol_visit(&pair->sides[side], &turn->results[side], turn->samples_per_visit, err);
    if (pauses)
        child_pause_sender(idle, false);
    return status;
}

static kp_status visit_both(live_turn *turn, live_pair *pair, kp_side opener,
                            throttle_watch *clocks, kp_error *err)
{
    const kp_side order[] = {opener, kp_other(opener)};
    for (size_t i = 0; i < KP_SIDES; i++) {
        if (!turn->runs[order[i]])
            continue;
        KP_TRY(visit_alone(turn, pair, order[i], err));
        throttle_sample(clocks, order[i]);
    }
    turn->visits++;
    return KP_OK;
}

static double timed_ns(const live_turn *turn)
{
    double total_ns = 0;
    for (kp_side side = 0; side < KP_SIDES; side++) {
        const kp_figures *figures = &turn->results[side].figures;
        for (size_t i = 0; i < figures->samples.count; i++)
            total_ns += figures->samples.items[i] * (double)figures->batch;
    }
    return total_ns;
}

/* A side's first call was slow only as it was the first, so its batch has to be sized after all. */
static bool guessed_wrong(const live_turn *turn, const live_pair *pair, kp_side side)
{
    const kp_numbers *samples = &turn->results[side].figures.samples;
    return is_ok(turn, side) && pair->sides[side].batch_is_guess &&
           samples->items[0] < slow_call_ns;
}

kp_status live_visit(live_turn *turn, live_pair *pair, kp_error *err)
{
    scheduler *s = pair->scheduler;
    throttle_watch clocks = throttle_start(s->gpu, &s->clocks);
    kp_side opener = kp_random_bit() ? KP_HEAD : KP_BASE;
    size_t most_visits = agree_on_plan(turn, pair);
    for (bool may_size = true; turn->visits < most_visits && timed_ns(turn) < enough_timed_ns;
         may_size = false) {
        KP_TRY(visit_both(turn, pair, other_side_opens[turn->visits] ? kp_other(opener) : opener,
                          &clocks, err));
        if (!may_size ||
            !(guessed_wrong(turn, pair, KP_BASE) || guessed_wrong(turn, pair, KP_HEAD)))
            continue;
        for (kp_side side = 0; side < KP_SIDES; side++) {
            if (guessed_wrong(turn, pair, side))
                KP_TRY(protocol_size(&pair->sides[side], &turn->results[side], err));
            turn->results[side].figures.samples.count = 0;
        }
        turn->visits = 0;
        most_visits = agree_on_plan(turn, pair);
    }
    turn->throttle = throttle_end(&clocks);
    return KP_OK;
}

kp_status live_finish(live_turn *turn, live_pair *pair, kp_error *err)
{
    for (kp_side side = 0; side < KP_SIDES; side++) {
        if (turn->runs[side])
            KP_TRY(protocol_finish(&pair->sides[side], &turn->results[side], err));
        /* Only a harness program knows its device. That of the others shows in their libraries. */
        if (!pair->suite->tools[side]->speaks_protocol)
            turn->results[side].device = NULL;
    }
    turn->entry->pair_ms = (double)(kp_monotonic_ms() - turn->started_ms);
    turn->entry->spent_ms += turn->entry->pair_ms;
    return KP_OK;
}

bool live_turn_was_crowded(const live_turn *turn, const live_pair *pair)
{
    for (kp_side side = 0; side < KP_SIDES; side++) {
        /* Tests are not written to run twice at once: they may take a fixed port or file. */
        bool is_test = !pair->suite->tools[side]->speaks_protocol;
        bool failed = turn->runs[side] && turn->results[side].status == KP_RESULT_FAILED;
        if (failed && (is_test || pair->sides[side].out_of_memory))
            return true;
    }
    return false;
}

void live_turn_leave_alone(const live_turn *turn, const live_pair *pair)
{
    bool lacked_memory = pair->sides[KP_BASE].out_of_memory || pair->sides[KP_HEAD].out_of_memory;
    observer_note(pair->scheduler->watcher, "%s: %s with both sides set up, so they take turns",
                  turn->entry->sides[KP_HEAD].id.name,
                  lacked_memory ? "out of memory" : "it fails");
    turn->entry->alone = true;
}

kp_pair live_turn_figures(const live_turn *turn)
{
    if (!is_ok(turn, KP_BASE) || !is_ok(turn, KP_HEAD) || turn->visits == 0)
        return (kp_pair){NAN, NAN};
    return kp_pair_of_visits(turn->results[KP_BASE].figures.samples.items,
                             turn->results[KP_HEAD].figures.samples.items, turn->visits,
                             turn->samples_per_visit);
}
