#include "runner/measure/sparing.h"

#include "runner/measure/python_memory.h"
#include "runner/reach/records.h"

#include <math.h>

/* A benchmark whose first pairs all look off the same way is measured in full. */
enum { MOST_GUARD_PAIRS = 3 };
/* A hidden gain does no harm, so only a large one is followed up. */
static const double least_guarded_gain = 0.10;

static const char *why_same_inputs(kp_arena *arena, size_t files)
{
    if (files == 1)
        return "the one file that its suite reads has not changed";
    return files
               ? kp_sprintf(arena, "none of the %zu files that its suite reads has changed", files)
               : "its suite reads no file of the checkout";
}

static void stop_timing(job_side *side, kp_arena *arena, const char *name)
{
    kp_suites kept = {0};
    for (size_t i = 0; i < side->suites.count; i++) {
        kp_suite suite = side->suites.items[i];
        bool is_spared = kp_equal(suite.name, name);
        if (is_spared)
            suite.timers.count = 0;
        if (!is_spared || suite.counters.count)
            *KP_PUSH(arena, &kept) = suite;
    }
    side->suites = kept;
}

void sparing_by_records(scheduler *s, job_side sides[KP_SIDES])
{
    const kp_suites suites = sides[KP_HEAD].suites;
    for (size_t i = 0; s->sparing && i < suites.count; i++) {
        kp_results results;
        size_t files;
        if (!kp_suite_is_timed(&suites.items[i]) ||
            !record_find(&results, &files, &s->builds, s->request, &suites.items[i]))
            continue;
        const char *reason = why_same_inputs(s->arena, files);
        observer_note(s->watcher, "%s: not run, as %s", suites.items[i].name, reason);
        for (size_t j = 0; j < results.benchmarks.count; j++)
            if (results.benchmarks.items[j].status == KP_RESULT_OK)
                kp_result_spare(&results.benchmarks.items[j], KP_UNAFFECTED_BY_INPUTS, reason);
        for (kp_side side = 0; side < KP_SIDES; side++) {
            for (size_t j = 0; j < results.benchmarks.count; j++)
                *KP_PUSH(s->arena, &s->measurement->runs[side].results.benchmarks) =
                    results.benchmarks.items[j];
            stop_timing(&sides[side], s->arena, suites.items[i].name);
        }
    }
}

/* Which changed files can still be followed function by function. */
typedef enum { FOLLOW_NONE, FOLLOW_PYTHON, FOLLOW_PROGRAMS } following;

/* Goes through what the suite has opened since the last time. */
static void compare_inputs(scheduler *s, suite_ledger *suite, following follows)
{
    suite_reach *reach = &suite->reach;
    input_watch_poll(&s->opened);
    if (reach->inputs.unseen)
        reach->everything =
            kp_sprintf(s->arena, "what may have gone unseen, as %s", reach->inputs.unseen);
    else if (reach->inputs.written)
        reach->everything =
            kp_sprintf(s->arena, "%s, which it writes", builds_shown(reach->inputs.written));
    else if (s->builds.relinked)
        reach->everything = kp_sprintf(s->arena, "the link %s", builds_shown(s->builds.relinked));
    /* Even where all are reached, the names of changed Python functions say which to try first. */
    for (const suite_input *input; (follows == FOLLOW_PYTHON || !reach->everything) &&
                                   (input = inputs_next_difference(&reach->inputs, &s->builds));) {
        if (follows == FOLLOW_PYTHON && kp_ends_with(input->path, ".py"))
            *KP_PUSH(s->arena, &reach->followed) = input->path;
        else if (reach->everything)
            continue;
        else if (follows == FOLLOW_PROGRAMS && !input->is_folder)
            reach->everything = traps_add(&reach->traps, &s->builds, input->path);
        else
            reach->everything = kp_sprintf(s->arena, "%s%s", builds_shown(input->path),
                                           input->is_folder ? ", whose files differ" : "");
    }
}

/* Each harness outlines its own copy of the file, and compares that with the other's outline. */
static kp_status exchange_outlines(live_pair *pair, const char *path, kp_error *err)
{
    scheduler *s = pair->scheduler;
    suite_reach *reach = &pair->suite->reach;
    const char *inside[KP_SIDES];
    kp_strings outlines[KP_SIDES], words;
    for (kp_side side = 0; side < KP_SIDES; side++) {
        harness_process *harness = &pair->sides[side];
        inside[side] = tool_path(harness->arena, harness->target,
                                 kp_sprintf(harness->arena, "%s%s", s->sides[side].folder, path));
        KP_TRY(protocol_ask(&outlines[side], harness,
                            (const char *[]){"outline", inside[side], NULL}, "outline", err));
    }
    if (outlines[KP_BASE].count == 0 || outlines[KP_HEAD].count == 0) {
        reach->everything = builds_shown(path);
        return KP_OK;
    }
    for (kp_side side = 0; side < KP_SIDES; side++) {
        const char *question[] = {"compare", inside[side], outlines[kp_other(side)].items[0], NULL};
        KP_TRY(protocol_ask(&words, &pair->sides[side], question, "changed", err));
        for (size_t i = 0; side == KP_HEAD && i < words.count; i++)
            *KP_PUSH(s->arena, &reach->changed_words) = kp_strdup(s->arena, words.items[i]);
    }
    return KP_OK;
}

kp_status sparing_follow(live_pair *pair, size_t *followed_by_pair, kp_error *err)
{
    suite_reach *reach = &pair->suite->reach;
    if (!pair->scheduler->sparing)
        return KP_OK;
    bool is_python = pair->sides[KP_BASE].traces_reach && pair->sides[KP_HEAD].traces_reach;
    /* Traps are set as a process starts, so they cannot be in what a benchmark opens. */
    bool can_trap = pair->suite->tools[KP_HEAD]->speaks_protocol && !pair->has_set_up;
    compare_inputs(pair->scheduler, pair->suite,
                   is_python  ? FOLLOW_PYTHON
                   : can_trap ? FOLLOW_PROGRAMS
                              : FOLLOW_NONE);
    while (is_python && *followed_by_pair < reach->followed.count)
        KP_TRY(exchange_outlines(pair, reach->followed.items[(*followed_by_pair)++], err));
    return KP_OK;
}

static void decide(scheduler *s, suite_ledger *suite, ledger_entry *entry, const char *reached_by)
{
    entry->unreached = !reached_by;
    if (!suite->reach.example)
        suite->reach.example = kp_strdup(s->arena, reached_by);
}

/* Gives `reached_by`, or if that is NULL, the changed function that the turn has newly entered. */
static const char *ask_traps(suite_reach *reach, const live_turn *turn, bool has_set_up,
                             const char *reached_by)
{
    for (kp_side side = 0; side < KP_SIDES; side++) {
        const char *entered = traps_sprung(&reach->traps, side, has_set_up && turn->runs[side]);
        reached_by = reached_by ? reached_by : entered;
    }
    return reached_by;
}

kp_status sparing_after_set_up(live_pair *pair, size_t *followed_by_pair, const live_turn *turn,
                               kp_error *err)
{
    if (!pair->scheduler->sparing)
        return KP_OK;
    KP_TRY(sparing_follow(pair, followed_by_pair, err));
    const char *reached_by =
        ask_traps(&pair->suite->reach, turn, true, pair->suite->reach.everything);
    for (kp_side side = 0; !reached_by && pair->suite->reach.followed.count && side < KP_SIDES;
         side++) {
        kp_strings answer;
        KP_TRY(protocol_ask(&answer, &pair->sides[side], (const char *[]){"reach", NULL}, "reached",
                            err));
        if (answer.count == 0 || *answer.items[0])
            reached_by = answer.count ? answer.items[0] : "a process that did not answer";
    }
    decide(pair->scheduler, pair->suite, turn->entry, reached_by);
    return KP_OK;
}

void sparing_after_finish(live_pair *pair, const live_turn *turn)
{
    const char *reached_by = ask_traps(&pair->suite->reach, turn, false, NULL);
    if (reached_by)
        decide(pair->scheduler, pair->suite, turn->entry, reached_by);
}

void sparing_after_survey(scheduler *s, suite_ledger *suite)
{
    if (!s->sparing)
        return;
    compare_inputs(s, suite, FOLLOW_NONE);
    for (size_t i = 0; i < suite->entries.count; i++)
        decide(s, suite, suite->entries.items[i], suite->reach.everything);
}

static void save_record(scheduler *s, const suite_ledger *suite)
{
    kp_results results = {0};
    for (size_t i = 0; i < suite->entries.count; i++) {
        const ledger_entry *entry = suite->entries.items[i];
        if (entry->presence[KP_HEAD] == ABSENT)
            continue;
        const kp_result *head = &entry->sides[KP_HEAD];
        if (head->status == KP_RESULT_FAILED || entry->last_failure[KP_HEAD] || entry->alone)
            return;
        kp_result *kept = KP_PUSH(s->arena, &results.benchmarks);
        *kept = (kp_result){head->id,
                            head->group,
                            head->params,
                            head->device ? head->device : suite->device[KP_HEAD],
                            head->status,
                            head->reason,
                            .figures = {head->figures.unit, head->figures.better, 1, "median",
                                        .mean = NAN, .low = NAN}};
    }
    if (suite->tools[KP_HEAD] && !suite->failure[KP_HEAD] && results.benchmarks.count)
        record_save(&s->builds, s->request, suite->targets[KP_HEAD].suite, &suite->reach.inputs,
                    &results);
}

void sparing_conclude(scheduler *s, suite_ledger *suite)
{
    suite_reach *reach = &suite->reach;
    size_t followed_before = reach->followed.count + reach->traps.programs.count;
    const char *everything_before = reach->everything;
    if (s->sparing)
        compare_inputs(s, suite, FOLLOW_NONE);
    reach->is_known = true;
    /* What was opened after the last set-up may be any benchmark's. */
    bool is_late = reach->everything != everything_before && !everything_before;
    bool has_failed = suite->failure[KP_BASE] || suite->failure[KP_HEAD];
    bool has_same_inputs =
        !reach->everything && followed_before == 0 && s->builds.unlike.count == 0;
    size_t reached = 0;
    for (size_t i = 0; i < suite->entries.count; i++) {
        ledger_entry *entry = suite->entries.items[i];
        entry->unreached &= !is_late && !has_failed;
        /* One that is measured apart has not even shown its unit yet. */
        entry->has_same_inputs = entry->unreached && has_same_inputs && !entry->alone;
        reached += !entry->unreached && entry_is_paired(entry);
    }
    save_record(s, suite);
    const char *example = reach->example ? reach->example : reach->everything;
    if (s->sparing && !has_failed)
        observer_note(s->watcher, "%s: the change reaches %zu of %zu benchmarks%s%s", suite->name,
                      reached, suite->entries.count, example ? ", as through " : "",
                      example ? example : "");
}

static bool shows_other_work(const ledger_entry *entry)
{
    const kp_result *base = &entry->sides[KP_BASE], *head = &entry->sides[KP_HEAD];
    return !kp_equal(base->output_hash, head->output_hash) ||
           !kp_equal(base->figures.unit, head->figures.unit) ||
           !kp_equal(base->device, head->device) || kp_work_of(base, head).rate_unit ||
           python_memory_differs(entry);
}

/* 1 if the pair looks slower, -1 if it looks much faster, and else 0. */
static int direction_of(kp_pair pair, double threshold)
{
    if (!(pair.best <= log1p(threshold) && pair.mean <= 2 * log1p(threshold)))
        return 1;
    return pair.best < -log1p(fmax(threshold, least_guarded_gain)) ? -1 : 0;
}

guard_state sparing_guard(const scheduler *s, const ledger_entry *entry)
{
    if (!entry->unreached || !entry_is_paired(entry) || entry->last_failure[KP_BASE] ||
        shows_other_work(entry))
        return GUARD_NONE;
    if (entry->has_same_inputs)
        return GUARD_CLEARED;
    if (s->sparing != KP_SPARE_BENCHMARKS)
        return GUARD_NONE;
    const kp_pairs *pairs = &entry->sides[KP_HEAD].pairs;
    for (size_t i = 0; i < pairs->count && i < MOST_GUARD_PAIRS; i++) {
        int direction = direction_of(pairs->items[i], entry->threshold);
        if (!direction || direction != direction_of(pairs->items[0], entry->threshold))
            return GUARD_CLEARED;
    }
    return pairs->count < MOST_GUARD_PAIRS ? GUARD_WANTED : GUARD_NONE;
}

static void spare(scheduler *s, const suite_ledger *suite, ledger_entry *entry, guard_state guard)
{
    bool follows_functions = suite->reach.followed.count || suite->reach.traps.programs.count;
    const char *seen =
        follows_functions ? "it enters no changed function" : "it reads no changed file";
    if (entry->launches_no_change)
        seen = "it launches no changed kernel";
    kp_unaffected level = KP_UNAFFECTED_BY_REACH;
    const char *reason = kp_sprintf(s->arena, "%s, and a guard pair shows no change", seen);
    if (entry->has_same_inputs) {
        level = KP_UNAFFECTED_BY_INPUTS;
        reason = why_same_inputs(s->arena, suite->reach.inputs.files);
    } else if (guard == GUARD_WANTED) {
        level = KP_UNGUARDED;
        reason = kp_sprintf(s->arena, "%s, but the budget ended before a guard pair agreed", seen);
    }
    for (kp_side side = 0; side < KP_SIDES; side++)
        kp_result_spare(&entry->sides[side], level, reason);
}

void sparing_close(scheduler *s, suite_ledger *suite)
{
    size_t missed = 0;
    const char *example = NULL;
    for (size_t i = 0; i < suite->entries.count; i++) {
        ledger_entry *entry = suite->entries.items[i];
        if (!entry->unreached || !entry_is_paired(entry))
            continue;
        guard_state guard = sparing_guard(s, entry);
        kp_finding finding = scheduler_judge(s, entry).finding;
        if (guard == GUARD_CLEARED || (guard == GUARD_WANTED && finding != KP_SUSPECT))
            spare(s, suite, entry, guard);
        else if ((finding == KP_WORSE || finding == KP_BETTER) && missed++ == 0)
            example = entry->sides[KP_HEAD].id.name;
    }
    if (missed)
        kp_warn(&s->measurement->warnings, s->arena, "reach_missed",
                "In the suite %s, %zu of the benchmarks that changed, such as %s, were not seen to "
                "meet any changed "
                "code, as when a cache hides it. A pull request gives such a benchmark only a "
                "guard pair, which can miss a small change.",
                suite->name, missed, example);
}
