#include "runner/measure/alternating.h"

#include "core/base/clock.h"
#include "runner/measure/isolation.h"
#include "runner/measure/tick.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The part of the time left that a chunk is planned to take. */
static const double caution = 0.85;
enum { CLOCK_SAMPLE_EVERY_MS = 50 };

/* One pair of processes. */
typedef struct {
    scheduler *scheduler;
    suite_ledger *suite;
    kp_arena *scratch;
    ledger_entries asked;
    kp_id_map given[KP_SIDES]; /* A tool may give more than it was asked. */
    size_t processes;
    kp_side turn;
    throttle_watch clocks;
    int64_t next_sample_ms;
} chunk;

static const kp_result *result_of(const chunk *c, kp_side side, const ledger_entry *entry)
{
    return kp_id_map_get(&c->given[side], entry->sides[side].id);
}

static void give(chunk *c, kp_side side, kp_result *result)
{
    kp_benchmark_id id = result->id;
    const kp_result *earlier = kp_id_map_get(&c->given[side], id);
    if (!earlier || result->status > earlier->status)
        kp_id_map_put(&c->given[side], c->scratch, id, result);
}

static kp_status take_turn(chunk *c, kp_side side, const observer *watcher, kp_error *err)
{
    kp_result *wanted = KP_NEW(c->scratch, kp_result, c->asked.count);
    size_t count = 0;
    for (size_t i = 0; i < c->asked.count; i++) {
        if (!entry_runs_on(c->asked.items[i], side))
            continue;
        const kp_result *theirs = result_of(c, kp_other(side), c->asked.items[i]);
        wanted[count] = c->asked.items[i]->sides[side];
        wanted[count++].figures.batch = theirs ? theirs->figures.batch : 0;
    }
    if (count == 0)
        return KP_OK;

    c->turn = side;
    c->next_sample_ms = kp_monotonic_ms() + CLOCK_SAMPLE_EVERY_MS;
    tool_target target = c->suite->targets[side];
    target.watcher = watcher;
    isolation run = {c->suite, side, &target, &c->scheduler->selection, c->scratch, .crash = NULL};
    KP_TRY(isolation_run(&run, wanted, count, err));
    c->processes += run.processes;
    if (run.crash)
        scheduler_fail_suite(c->scheduler, c->suite, side, run.crash);
    for (size_t i = 0; i < run.results.benchmarks.count; i++)
        give(c, side, &run.results.benchmarks.items[i]);

    for (size_t i = 0; i < c->asked.count; i++) {
        ledger_entry *entry = c->asked.items[i];
        if (!entry_runs_on(entry, side) || result_of(c, side, entry))
            continue;
        if (entry->presence[side] == ASSUMED) {
            entry->presence[side] = ABSENT;
            continue;
        }
        kp_result *missing = KP_NEW(c->scratch, kp_result, 1);
        *missing = entry->sides[side];
        kp_result_end(missing, KP_RESULT_FAILED,
                      "an earlier run reported it, but this one did not");
        give(c, side, missing);
    }
    return KP_OK;
}

static kp_pair figures_of(const kp_result results[KP_SIDES])
{
    const double *samples[KP_SIDES];
    size_t counts[KP_SIDES];
    for (kp_side side = 0; side < KP_SIDES; side++) {
        bool has_samples = results[side].figures.samples.count;
        samples[side] =
            has_samples ? results[side].figures.samples.items : &results[side].figures.value;
        counts[side] = has_samples ? results[side].figures.samples.count : 1;
    }
    return kp_pair_of(samples[KP_BASE], counts[KP_BASE], samples[KP_HEAD], counts[KP_HEAD],
                      results[KP_HEAD].figures.better == KP_HIGHER_IS_BETTER);
}

/* Only a time comes from a clock: a count that differs by one has changed. */
static void infer_resolution(ledger_entry *entry, suite_ledger *suite, const kp_result *latest)
{
    kp_result *base = &entry->sides[KP_BASE], *head = &entry->sides[KP_HEAD];
    bool on_gpu = kp_equal(head->device ? head->device : suite->device[KP_HEAD], "gpu");
    bool has_single_launches = kp_equal(latest->id.instrument, KP_GPU_TIME) &&
                               latest->figures.samples.count && latest->figures.batch <= 1;
    suite->has_fine_events |= has_single_launches && tick_is_fine(&head->figures.samples);
    if (entry_is_paired(entry) && kp_result_is_time(base) && kp_result_is_time(head))
        base->figures.resolution = head->figures.resolution = tick_infer_ns(
            &base->figures.samples, &head->figures.samples, on_gpu && !suite->has_fine_events);
}

void alternating_record_pair(scheduler *s, suite_ledger *suite, ledger_entry *entry,
                             const kp_result results[KP_SIDES], throttling throttle)
{
    scheduler_record_pair(s, entry, results, figures_of(results), throttle);
    if (results[KP_BASE].figures.resolution == 0 && results[KP_HEAD].figures.resolution == 0)
        infer_resolution(entry, suite, &results[KP_HEAD]);
}

/* False if a side that runs it has given nothing. */
static bool record(const chunk *c, ledger_entry *entry, throttling throttle)
{
    const kp_result *found[KP_SIDES] = {0};
    for (kp_side side = 0; side < KP_SIDES; side++)
        if (entry_runs_on(entry, side) && !(found[side] = result_of(c, side, entry)))
            return false;
    if (found[KP_BASE] && found[KP_HEAD]) {
        const kp_result results[KP_SIDES] = {*found[KP_BASE], *found[KP_HEAD]};
        alternating_record_pair(c->scheduler, c->suite, entry, results, throttle);
        return true;
    }
    for (kp_side side = 0; side < KP_SIDES; side++)
        if (found[side])
            entry_record(entry, c->scheduler->arena, side, found[side], true);
    return true;
}

static void pass_log(void *context, kp_str bytes)
{
    const observer *watcher = ((const chunk *)context)->scheduler->watcher;
    watcher->log(watcher->context, bytes);
}

/* It is asked several times a second while a process runs, which is when its clock can be seen. */
static bool cancelled_or_late(void *context)
{
    chunk *c = context;
    const scheduler *s = c->scheduler;
    if (kp_monotonic_ms() >= c->next_sample_ms) {
        throttle_sample(&c->clocks, c->turn);
        c->next_sample_ms = kp_monotonic_ms() + CLOCK_SAMPLE_EVERY_MS;
    }
    return s->watcher->cancelled(s->watcher->context) || scheduler_left_ms(s) <= 0;
}

/* Takes what it has measured out of `left`. A pair that the budget's end cuts off is lost. */
static kp_status run_chunk(chunk *c, ledger_entries *left, kp_error *err)
{
    scheduler *s = c->scheduler;
    observer watcher = {pass_log, .cancelled = cancelled_or_late, .context = c};
    int64_t started_ms = kp_monotonic_ms();
    s->doing = c->asked.count == 1 ? c->asked.items[0]->sides[KP_HEAD].id.name : c->suite->name;
    c->clocks = throttle_start(s->gpu, &s->clocks);
    kp_status status = take_turn(c, c->suite->first, &watcher, err);
    if (status == KP_OK)
        status = take_turn(c, kp_other(c->suite->first), &watcher, err);
    KP_TRY(status);
    throttling throttle = throttle_end(&c->clocks);

    double weight = 0;
    size_t kept = 0;
    for (size_t i = 0; i < left->count; i++) {
        if (record(c, left->items[i], throttle))
            weight += entry_weight(left->items[i]);
        else
            left->items[kept++] = left->items[i];
    }
    left->count = kept;
    if (c->processes <= KP_SIDES && weight > 0)
        pace_observe(&c->suite->pace, weight, (double)(kp_monotonic_ms() - started_ms));
    return KP_OK;
}

static bool is_on_trial(const ledger_entry *entry)
{
    return entry->failures[KP_BASE] || entry->failures[KP_HEAD];
}

/* As many from the start of `left` as fit. True if the time left kept any out. */
static bool fill_chunk(chunk *c, const ledger_entries *left, double left_ms)
{
    const suite_ledger *suite = c->suite;
    const tool_target *target = &suite->targets[suite->tools[KP_HEAD] ? KP_HEAD : KP_BASE];
    double longest_ms = pace_longest_pair_ms(&suite->pace, target->suite->timeout_ms), weight = 0;
    size_t name_bytes = 0;
    bool squeezed = false;
    for (size_t i = 0; i < left->count && name_bytes < ISOLATION_MOST_NAME_BYTES; i++) {
        /* One that may crash again must not take the others with it. */
        if (c->asked.count && is_on_trial(left->items[i]) != is_on_trial(c->asked.items[0]))
            continue;
        double ms = pace_predict_ms(&suite->pace, weight + entry_weight(left->items[i]));
        if (c->asked.count && ms > longest_ms)
            break;
        squeezed |= ms > caution * left_ms;
        if (ms > caution * left_ms)
            continue;
        weight += entry_weight(left->items[i]);
        name_bytes += strlen(left->items[i]->sides[KP_HEAD].id.name) + 1;
        *KP_PUSH(c->scratch, &c->asked) = left->items[i];
    }
    return squeezed;
}

static int by_position(const void *a, const void *b)
{
    const ledger_entry *x = *(ledger_entry *const *)a, *y = *(ledger_entry *const *)b;
    return (x->position > y->position) - (x->position < y->position);
}

kp_status alternating_round(bool *progressed, scheduler *s, suite_ledger *suite,
                            ledger_entries *wanted, int64_t until_ms, kp_error *err)
{
    for (bool last = false; !last && wanted->count && kp_monotonic_ms() < until_ms;) {
        kp_arena scratch = {0};
        chunk c = {s, suite, &scratch, .processes = 0};
        last = suite->squeezed = fill_chunk(&c, wanted, (double)(until_ms - kp_monotonic_ms()));
        if (c.asked.count == 0)
            break;
        /* In the tool's own order, so that the first to give no result is the one that crashed. */
        qsort(c.asked.items, c.asked.count, sizeof(ledger_entry *), by_position);
        kp_status status = run_chunk(&c, wanted, err);
        kp_arena_free(&scratch);
        KP_TRY(status);
        *progressed = true;
    }
    return KP_OK;
}
