#include "runner/measure/first_pair.h"

#include "core/base/clock.h"
#include "runner/measure/gpu_access.h"
#include "runner/measure/isolation.h"
#include "runner/measure/kernel_reach.h"
#include "runner/measure/programs.h"
#include "runner/measure/same_way.h"
#include "runner/measure/sparing.h"
#include "runner/measure/survey.h"
#include "runner/measure/tuning.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A slice of the first pairs ends after this long, so that other suites get theirs. It ends sooner,
 * a few times, so that a benchmark that looks far off can be settled first. */
enum { USUAL_SLICE_MS = 60000, START_UPS_IN_A_SLICE = 10, MOST_EARLY_STOPS = 3 };

/* What one pair of processes does. */
typedef struct {
    live_pair pair;
    kp_arena *scratch;
    tool_target targets[KP_SIDES];
    const char *trace_dirs[KP_SIDES];
    size_t followed; /* See sparing_follow. */
    ledger_entries tried;
    const ledger_entry *far_off;
    bool needs_survey;
} slice;

kp_status first_pair_add_suites(scheduler *s, kp_error *err)
{
    for (int side = KP_HEAD; side >= KP_BASE; side--) {
        for (size_t i = 0; i < s->sides[side].suites.count; i++) {
            const kp_suite *written = &s->sides[side].suites.items[i];
            /* A tool's own suites follow the written one's name. */
            bool is_wanted =
                !s->selection.only.suite || kp_after(s->selection.only.suite, written->name);
            if (!is_wanted || !kp_suite_is_timed(written))
                continue;
            suite_ledger *suite = scheduler_suite(s, written->name);
            suite = suite ? suite : KP_PUSH(s->arena, &s->suites);
            suite->name = written->name;
            suite->isolation_left = ISOLATION_ALLOWANCE;
            KP_TRY(tool_find(&suite->tools[side], written, err));
            suite->targets[side] = survey_target(s, &s->sides[side], written, &s->sides[side].env);
        }
    }
    return KP_OK;
}

static bool can_start_live(const scheduler *s, const suite_ledger *suite)
{
    if (!tool_can_be_live(suite->tools[KP_HEAD]) || suite->tools[KP_BASE] != suite->tools[KP_HEAD])
        return false;
    return !same_way_suite(s->arena, s->sides, suite->targets[KP_BASE].suite);
}

static void enter_list(scheduler *s, suite_ledger *suite, kp_side side,
                       const harness_process *harness)
{
    kp_strings timers =
        tool_timers(harness->arena, suite->tools[side], harness->target->suite, harness->on_gpu);
    for (size_t i = 0; i < harness->listed.benchmarks.count; i++) {
        kp_result benchmark = harness->listed.benchmarks.items[i];
        const char *apart = kp_properties_get(&harness->apart, benchmark.id.name);
        for (size_t j = 0; j < (apart ? 1 : timers.count); j++) {
            benchmark.id =
                (kp_benchmark_id){suite->name, benchmark.id.name, apart ? apart : timers.items[j]};
            ledger_entry *entry = scheduler_entry(s, suite, &benchmark);
            if (!entry)
                continue;
            entry->presence[side] = PRESENT;
            entry->alone = apart;
            /* One that is measured apart is set up here only to see what it reaches. */
            entry->untried = !entry->ignored && (!apart || s->sparing);
            if (suite->tools[side]->speaks_protocol)
                entry->sides[side].device = harness->on_gpu ? "gpu" : "cpu";
            if (entry->ignored)
                kp_result_end(&entry->sides[side], KP_RESULT_SKIPPED, "ignored");
        }
    }
}

typedef struct {
    ledger_entry *entry;
    size_t likelihood;
} candidate;

static int likeliest_first(const void *first, const void *second)
{
    const candidate *a = first, *b = second;
    if (a->likelihood != b->likelihood)
        return a->likelihood > b->likelihood ? -1 : 1;
    return a->entry->position < b->entry->position ? -1 : 1;
}

/* One that a side lacks has surely changed. So may one that is named like a changed function. */
static size_t likelihood_of(const suite_ledger *suite, const ledger_entry *entry)
{
    if (!entry_is_paired(entry))
        return SIZE_MAX;
    size_t shared_words = 0;
    for (size_t i = 0; i < suite->reach.changed_words.count; i++)
        shared_words +=
            strcasestr(entry->sides[KP_HEAD].id.name, suite->reach.changed_words.items[i]) != NULL;
    return shared_words;
}

static void mark_likeliest(suite_ledger *suite)
{
    size_t most = 0, count = 0;
    for (size_t i = 0; i < suite->entries.count; i++) {
        size_t likelihood = likelihood_of(suite, suite->entries.items[i]);
        if (likelihood == SIZE_MAX || likelihood < most)
            continue;
        count = likelihood > most ? 1 : count + 1;
        most = likelihood;
    }
    for (size_t i = 0; 2 * count <= suite->entries.count && i < suite->entries.count; i++)
        suite->entries.items[i]->is_likeliest =
            likelihood_of(suite, suite->entries.items[i]) == most;
}

static ledger_entries untried_in_order(kp_arena *arena, const suite_ledger *suite)
{
    KP_LIST(candidate) candidates = {0};
    for (size_t i = 0; i < suite->entries.count; i++)
        if (suite->entries.items[i]->untried)
            *KP_PUSH(arena, &candidates) =
                (candidate){suite->entries.items[i], likelihood_of(suite, suite->entries.items[i])};
    if (candidates.count && !suite->tools[KP_HEAD]->is_script)
        qsort(candidates.items, candidates.count, sizeof(candidate), likeliest_first);
    ledger_entries ordered = {0};
    for (size_t i = 0; i < candidates.count; i++)
        *KP_PUSH(arena, &ordered) = candidates.items[i].entry;
    return ordered;
}

/* A guard pair can wait, if the benchmarks that are still untried might not fit. */
static bool time_is_short(const slice *run, size_t untried)
{
    double spent_ms = 0;
    for (size_t i = 0; i < run->tried.count; i++)
        spent_ms += run->tried.items[i]->pair_ms;
    return spent_ms * (double)untried >
           (double)run->tried.count * scheduler_left_ms(run->pair.scheduler);
}

static void record_turn(slice *run, const live_turn *turn)
{
    scheduler *s = run->pair.scheduler;
    kp_pair figures = live_turn_figures(turn);
    bool is_pair = turn->visits && turn->runs[KP_BASE] && turn->runs[KP_HEAD] &&
                   turn->results[KP_BASE].status == KP_RESULT_OK &&
                   turn->results[KP_HEAD].status == KP_RESULT_OK;
    for (int side = KP_HEAD; side >= KP_BASE; side--)
        if (turn->runs[side])
            entry_record(turn->entry, s->arena, side, &turn->results[side],
                         !is_pair && turn->visits && !entry_is_paired(turn->entry));
    if (is_pair)
        scheduler_record_pair(s, turn->entry, turn->results, figures, turn->throttle);
    if (is_pair && entry_looks_changed(turn->entry) && !run->far_off)
        run->far_off = turn->entry;
}

static kp_status try_benchmark(slice *run, ledger_entry *entry, size_t untried, kp_error *err)
{
    live_pair *pair = &run->pair;
    live_turn turn;
    pair->scheduler->first_run_started_ms = kp_monotonic_ms();
    KP_TRY(live_set_up(&turn, pair, entry, true, err));
    pair->scheduler->first_run_started_ms = 0;
    KP_TRY(sparing_after_set_up(pair, &run->followed, &turn, err));
    bool can_wait =
        sparing_guard(pair->scheduler, entry) != GUARD_NONE && time_is_short(run, untried);
    if (!can_wait && !entry->alone)
        KP_TRY(live_visit(&turn, pair, err));
    KP_TRY(live_finish(&turn, pair, err));
    sparing_after_finish(pair, &turn);
    /* A trap kills a thread that blocks its signal, so the failure may be ours. */
    bool has_failed = turn.results[KP_BASE].status == KP_RESULT_FAILED ||
                      turn.results[KP_HEAD].status == KP_RESULT_FAILED;
    run->needs_survey |= has_failed && pair->suite->reach.traps.laid_count;
    entry->untried = false;
    *KP_PUSH(run->scratch, &run->tried) = entry;
    if (!live_turn_was_crowded(&turn, pair)) {
        if (!entry->alone)
            record_turn(run, &turn);
        return KP_OK;
    }
    entry->unreached = false;
    live_turn_leave_alone(&turn, pair);
    /* A harness program checks its outputs only in a first run. */
    run->needs_survey |= pair->suite->tools[KP_HEAD]->speaks_protocol;
    return KP_OK;
}

static bool slice_ends_before(slice *run, const ledger_entry *next, int64_t started_ms)
{
    suite_ledger *suite = run->pair.suite;
    if (live_pair_is_broken(&run->pair) || run->needs_survey)
        return true;
    double longest_ms = fmax(USUAL_SLICE_MS, START_UPS_IN_A_SLICE * suite->start_up.ms);
    if ((double)(kp_monotonic_ms() - started_ms) > longest_ms)
        return true;
    /* Its siblings and the likeliest come first. Cheap benchmarks are through sooner than a new
     * start-up would be. */
    bool is_dear = kp_monotonic_ms() - started_ms > 1000 || suite->start_up.ms > 1000;
    bool leaves_group =
        run->far_off && !kp_equal(run->far_off->sides[KP_HEAD].group, next->sides[KP_HEAD].group);
    return leaves_group && !next->is_likeliest && is_dear &&
           suite->early_stops++ < MOST_EARLY_STOPS;
}

static kp_status start_slice(slice *run, scheduler *s, suite_ledger *suite, kp_error *err)
{
    ledger_entries untried = untried_in_order(run->scratch, suite);
    s->doing = suite->name;
    for (kp_side side = 0; !suite->is_listed && side < KP_SIDES; side++)
        if (suite->tools[side]->prepare)
            KP_TRY(suite->tools[side]->prepare(&suite->targets[side], s->arena, err));
    KP_TRY(
        live_targets(run->targets, run->scratch, suite, suite->is_listed ? &untried : NULL, err));
    for (kp_side side = 0; side < KP_SIDES; side++) {
        tool_target *target = &run->targets[side];
        KP_TRY(programs_trace(&run->trace_dirs[side], target, s, run->scratch, suite, side,
                              "libraries", err));
        if (s->sparing && !suite->reach.everything)
            kp_properties_set(&target->env, run->scratch, "KERNELPACE_REACH", "1");
    }
    suite->reach.traps.laid_count = 0;
    if (!suite->reach.everything)
        KP_TRY(traps_lay(&suite->reach.traps, run->targets, run->scratch, &s->builds, err));
    ledger_take_turns(suite);
    return live_pairs_start(&run->pair, 1, s, run->scratch, suite, run->targets, err);
}

/* Only now that the head has said so is it known to use the CPU, and to need one core throughout.
 */
static bool started_on_too_many_cores(const slice *run)
{
    const harness_process *head = &run->pair.sides[KP_HEAD];
    return run->pair.suite->tools[KP_HEAD]->speaks_protocol && head->target->suite->pin &&
           head->target->may_use_gpu && !head->on_gpu;
}

static kp_status run_slice(slice *run, scheduler *s, suite_ledger *suite, kp_error *err)
{
    KP_TRY(start_slice(run, s, suite, err));
    int64_t started_ms = kp_monotonic_ms();
    if (!suite->is_listed) {
        for (int side = KP_HEAD; side >= KP_BASE; side--)
            enter_list(s, suite, side, &run->pair.sides[side]);
        suite->is_listed = suite->live = true;
        observer_note(s->watcher, "%s: %zu benchmark%s, live", suite->name, suite->entries.count,
                      suite->entries.count == 1 ? "" : "s");
        if (started_on_too_many_cores(run))
            return live_pair_close(&run->pair, err);
    }
    KP_TRY(sparing_follow(&run->pair, &run->followed, err));
    mark_likeliest(suite);
    /* Only now is it known which changed programs it runs. The next slice has traps in them. */
    const suite_reach *reach = &suite->reach;
    if (!reach->everything && reach->traps.laid_count < reach->traps.programs.count)
        return live_pair_close(&run->pair, err);
    ledger_entries untried = untried_in_order(run->scratch, suite);
    bool is_misplaced = run->pair.sides[KP_BASE].misplaced || run->pair.sides[KP_HEAD].misplaced;
    for (size_t i = 0; !is_misplaced && i < untried.count &&
                       !slice_ends_before(run, untried.items[i], started_ms);
         i++)
        KP_TRY(try_benchmark(run, untried.items[i], untried.count - i, err));
    run->needs_survey |= untried.count && run->tried.count == 0;
    return live_pair_close(&run->pair, err);
}

/* Nothing that the processes measured may stand before this has passed. KP_FAILED ends the job. */
static kp_status examine(slice *run, scheduler *s, suite_ledger *suite, kp_error *err)
{
    for (int side = KP_HEAD; side >= KP_BASE; side--) {
        harness_process *harness = &run->pair.sides[side];
        kp_results *shown = &harness->listed;
        if (suite->tools[side]->speaks_protocol && shown->benchmarks.count)
            shown->benchmarks.items[0].device = harness->on_gpu ? "gpu" : "cpu";
        tool_target unhurried = suite->targets[side];
        unhurried.watcher = s->request->watcher;
        kp_status status = gpu_access_check(s, run->scratch, suite->tools[side], &unhurried, shown,
                                            run->trace_dirs[side], err);
        if (status != KP_FAILED || side == KP_HEAD)
            KP_TRY(status);
        run->needs_survey |= status != KP_OK || harness->misplaced || harness->said_hello_again;
    }
    for (kp_side side = 0; !run->needs_survey && side < KP_SIDES; side++)
        programs_describe(s, run->scratch, suite, side, &run->pair.sides[side].listed,
                          run->trace_dirs[side]);
    return KP_OK;
}

/* The survey runs each side alone, and so finds which is at fault. */
static kp_status start_over(const slice *run, scheduler *s, suite_ledger *suite, kp_error *err)
{
    const harness_process *head = &run->pair.sides[KP_HEAD];
    bool has_no_one_harness =
        !head->said_hello || head->said_hello_again || run->pair.sides[KP_BASE].said_hello_again;
    *suite = (suite_ledger){suite->name,
                            {suite->tools[KP_BASE], suite->tools[KP_HEAD]},
                            {suite->targets[KP_BASE], suite->targets[KP_HEAD]},
                            .cannot_be_live =
                                has_no_one_harness && !suite->tools[KP_HEAD]->speaks_protocol,
                            .reach.inputs = suite->reach.inputs};
    suite->reach.inputs.compared = 0;
    return survey_suite(s, suite, err);
}

static kp_status go_on_live(scheduler *s, kp_arena *scratch, suite_ledger *suite, kp_error *err)
{
    slice *run = KP_NEW(scratch, slice, 1);
    run->scratch = scratch;
    input_watch_listen(&s->opened, &suite->reach.inputs);
    kp_status status = run_slice(run, s, suite, err);
    for (kp_side side = 0; side < KP_SIDES; side++)
        if (run->pair.sides[side].process)
            child_stop(run->pair.sides[side].process);
    input_watch_listen(&s->opened, NULL);

    bool budget_ended = status == KP_CANCELLED && scheduler_left_ms(s) <= 0;
    if (status == KP_OK || (budget_ended && run->tried.count))
        KP_TRY(examine(run, s, suite, err));
    if (child_is_to_blame(status) || run->needs_survey)
        return start_over(run, s, suite, err);
    KP_TRY(status);
    if (ledger_untried(suite) == 0) {
        sparing_conclude(s, suite);
        KP_TRY(kernel_reach_narrow(s, suite, err));
    }
    return tuning_share(s, suite, &run->tried, err);
}

kp_status first_pair_run(scheduler *s, suite_ledger *suite, kp_error *err)
{
    if (!suite->is_listed && !can_start_live(s, suite))
        return survey_suite(s, suite, err);
    kp_arena scratch = {0};
    kp_status status = go_on_live(s, &scratch, suite, err);
    kp_arena_free(&scratch);
    return status;
}
