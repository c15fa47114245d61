#include "runner/measure/survey.h"

#include "core/base/clock.h"
#include "runner/measure/alternating.h"
#include "runner/measure/first_run.h"
#include "runner/measure/gpu_access.h"
#include "runner/measure/kernel_reach.h"
#include "runner/measure/programs.h"
#include "runner/measure/same_way.h"
#include "runner/measure/sparing.h"
#include "runner/measure/tuning.h"

tool_target survey_target(const scheduler *s, const job_side *side, const kp_suite *suite,
                          const kp_properties *env)
{
    tool_target target = scheduler_target(s, side, suite, suite->device, env);
    kp_buf instruments = {.arena = s->arena};
    for (size_t i = 0; i < suite->timers.count; i++)
        kp_buf_printf(&instruments, "%s%s", i ? "," : "", suite->timers.items[i]);
    kp_properties_set(&target.env, s->arena, "KERNELPACE_INSTRUMENTS", instruments.data);
    return target;
}

static void enter_results(scheduler *s, suite_ledger *suite, kp_side side, const kp_results *given,
                          bool recorded)
{
    for (size_t i = 0; i < given->benchmarks.count; i++) {
        const kp_result *result = &given->benchmarks.items[i];
        ledger_entry *entry = scheduler_entry(s, suite, result);
        if (entry)
            entry_record(entry, s->arena, side, result, recorded);
    }
}

/* One unrecorded run of one side. */
typedef struct {
    tool_target target;
    const char *trace_dir;
    kp_results results;
    const char *failure; /* Why it failed as a whole, or NULL. */
    bool unusable;       /* Its kernelpace.yml does not make it measure this side's code. */
    bool hung;
    double process_ms;
} trial;

static kp_status try_side(trial *out, scheduler *s, kp_arena *scratch, suite_ledger *suite,
                          kp_side side, tool_target target, const char *trace_name, kp_error *err)
{
    const tool *driver = suite->tools[side];
    kp_status status = driver->prepare ? driver->prepare(&target, s->arena, err) : KP_OK;
    const char *trace_dir;
    tool_target traced = target;
    KP_TRY(programs_trace(&trace_dir, &traced, s, scratch, suite, side, trace_name, err));
    isolation run = {suite, side, &traced, &s->selection, scratch, .crash = NULL};
    int64_t started_ms = kp_monotonic_ms();
    if (status == KP_OK)
        status = first_run(&run, err);

    /* As with any mistake in kernelpace.yml, the head must be able to correct the base's. */
    if (status == KP_INVALID && side == KP_HEAD)
        return kp_context(err, status, "the suite %s", suite->name);
    if (status != KP_OK && status != KP_INVALID && !child_is_to_blame(status))
        return status;
    *out = (trial){target,
                   trace_dir,
                   run.results,
                   .failure = status != KP_OK ? kp_strdup(scratch, err->message) : run.crash,
                   .unusable = status == KP_INVALID,
                   .hung = run.hung || status == KP_TIMEOUT,
                   .process_ms = (double)(kp_monotonic_ms() - started_ms) /
                                 (double)(run.processes ? run.processes : 1)};

    status = gpu_access_check(s, scratch, driver, &target, &run.results, trace_dir, err);
    if (status != KP_FAILED || side == KP_HEAD)
        return status;
    out->failure = kp_strdup(scratch, err->message);
    out->unusable = true;
    return KP_OK;
}

/* A base that fails by chance would not show which benchmarks the head has removed. */
static kp_status try_base(trial *out, scheduler *s, kp_arena *scratch, suite_ledger *suite,
                          tool_target target, const char *trace_name, kp_error *err)
{
    int allowance = suite->isolation_left;
    KP_TRY(try_side(out, s, scratch, suite, KP_BASE, target, trace_name, err));
    if (!out->failure || out->unusable || out->hung || suite->failure[KP_HEAD])
        return KP_OK;
    suite->isolation_left = allowance;
    return try_side(out, s, scratch, suite, KP_BASE, target, trace_name, err);
}

/* Makes the trial the side's survey, and its target the way in which the side is run. */
static void adopt(scheduler *s, kp_arena *scratch, suite_ledger *suite, const job_side *side,
                  const trial *made)
{
    suite->targets[side->side] = made->target;
    if (made->failure)
        scheduler_fail_suite(s, suite, side->side, made->failure);
    enter_results(s, suite, side->side, &made->results, false);
    programs_describe(s, scratch, suite, side->side, &made->results, made->trace_dir);
    for (size_t i = 0; i < suite->entries.count; i++) {
        ledger_entry *entry = suite->entries.items[i];
        if (made->unusable) { /* What it gave was never a good run. */
            entry_fail(entry, side->side, suite->failure[side->side]);
            entry->good_runs[side->side] = 0;
        }
        /* A hang takes so long that it counts as two of the tries. */
        entry->failures[side->side] *= made->hung ? 2 : 1;
    }
    if (made->unusable)
        suite->tools[side->side] = NULL;
}

/* Whether the base, run the head's way, still measures all that both sides have. What only its own
 * way measures goes into `out_dropped`. */
static bool measures_as_much(kp_results *out_dropped, kp_arena *scratch, const suite_ledger *suite,
                             const trial *own, const trial *borrowed)
{
    kp_id_map given = kp_results_by_id(scratch, &borrowed->results);
    for (size_t i = 0; i < own->results.benchmarks.count; i++) {
        const kp_result *before = &own->results.benchmarks.items[i];
        const kp_result *now = kp_id_map_get(&given, before->id);
        if (before->status != KP_RESULT_OK)
            continue;
        if (!now && !kp_id_map_get(&suite->by_id, before->id))
            *KP_PUSH(scratch, &out_dropped->benchmarks) = *before;
        else if (!now || now->status != KP_RESULT_OK || kp_why_incomparable(scratch, before, now))
            return false;
    }
    return !borrowed->failure;
}

static size_t count_measured(const trial *made)
{
    size_t count = 0;
    for (size_t i = 0; i < made->results.benchmarks.count; i++)
        count += made->results.benchmarks.items[i].status == KP_RESULT_OK;
    return count;
}

static bool gives_the_same_rows(kp_arena *scratch, const suite_ledger *suite, const trial *own,
                                const trial *other)
{
    kp_results dropped = {0};
    return measures_as_much(&dropped, scratch, suite, own, other) &&
           dropped.benchmarks.count == 0 && count_measured(own) == count_measured(other);
}

/* Its own way comes first, since the head's may leave out the very benchmark that got slower. */
static kp_status survey_base(trial *out, scheduler *s, kp_arena *scratch, suite_ledger *suite,
                             kp_error *err)
{
    const job_side *base = &s->sides[KP_BASE];
    int allowance = suite->isolation_left;
    KP_TRY(try_base(out, s, scratch, suite, suite->targets[KP_BASE], "libraries", err));

    kp_results dropped = {0};
    const kp_suite *of_head = same_way_suite(s->arena, s->sides, out->target.suite);
    if (of_head && suite->tools[KP_HEAD] && !suite->failure[KP_HEAD]) {
        trial borrowed;
        suite->isolation_left = allowance;
        KP_TRY(try_base(&borrowed, s, scratch, suite,
                        survey_target(s, base, of_head, &base->shared_env), "libraries-shared",
                        err));
        bool base_could = measures_as_much(&dropped, scratch, suite, out, &borrowed);
        same_way_warn(s->measurement, s->arena, suite->name, base_could);
        if (base_could) {
            *out = borrowed;
        } else {
            dropped.benchmarks.count = 0;
            suite->isolation_left = allowance;
        }
    }
    adopt(s, scratch, suite, base, out);
    /* The head's way cannot run them again, so this run is their record. */
    enter_results(s, suite, KP_BASE, &dropped, true);
    return KP_OK;
}

/* Its own way comes first, since a variable that it drops may be one that its benchmarks need. */
static kp_status survey_head(trial *out, scheduler *s, kp_arena *scratch, suite_ledger *suite,
                             kp_error *err)
{
    const job_side *head = &s->sides[KP_HEAD];
    KP_TRY(try_side(out, s, scratch, suite, KP_HEAD, suite->targets[KP_HEAD], "libraries", err));
    if (head->shared_env.count && !out->failure) {
        trial shared;
        int allowance = suite->isolation_left;
        kp_status status = try_side(&shared, s, scratch, suite, KP_HEAD,
                                    survey_target(s, head, out->target.suite, &head->shared_env),
                                    "libraries-shared", err);
        if (status != KP_INVALID)
            KP_TRY(status);
        suite->isolation_left = allowance;
        if (status == KP_OK && gives_the_same_rows(scratch, suite, out, &shared))
            *out = shared;
    }
    adopt(s, scratch, suite, head, out);
    return KP_OK;
}

/* A suite that failed as a whole is asked for the other side's benchmarks, to find which is at
 * fault and to measure the rest. */
static void assume_benchmarks(suite_ledger *suite, kp_side side)
{
    for (size_t i = 0; suite->failure[side] && suite->tools[side] && i < suite->entries.count;
         i++) {
        ledger_entry *entry = suite->entries.items[i];
        if (entry->presence[side] != ABSENT)
            continue;
        entry->presence[side] = ASSUMED;
        entry->sides[side].device = entry->sides[kp_other(side)].device;
        entry->failures[side] = 2; /* The survey has tried twice, or has hung. */
    }
}

/* A tool that lists its benchmarks times them inside its process, where the loader's record of its
 * libraries does not show. Any other may be timing the start of a program. */
static bool counts_as_a_pair(const suite_ledger *suite, bool went_well)
{
    const tool *driver = suite->tools[KP_HEAD];
    return went_well && driver && driver == suite->tools[KP_BASE] && driver->list &&
           !suite->reach.inputs.made_files && !suite->reach.inputs.unseen;
}

static void record_as_a_pair(scheduler *s, kp_arena *scratch, suite_ledger *suite,
                             const trial made[KP_SIDES], throttling throttle)
{
    kp_id_map of_base = kp_results_by_id(scratch, &made[KP_BASE].results);
    for (size_t i = 0; i < made[KP_HEAD].results.benchmarks.count; i++) {
        const kp_result *head = &made[KP_HEAD].results.benchmarks.items[i],
                        *base = kp_id_map_get(&of_base, head->id);
        ledger_entry *entry = kp_id_map_get(&suite->by_id, head->id);
        /* With no figure to go by, each side has chosen its own batch. */
        bool is_fair = base && base->status == KP_RESULT_OK &&
                       (!tool_can_be_live(suite->tools[KP_HEAD]) ||
                        base->figures.batch == head->figures.batch);
        if (entry && entry_is_paired(entry) && is_fair && entry->sides[KP_HEAD].pairs.count == 0)
            alternating_record_pair(s, suite, entry, (const kp_result[]){*base, *head}, throttle);
    }
}

static kp_status survey_sides(scheduler *s, kp_arena *scratch, suite_ledger *suite, kp_error *err)
{
    trial made[KP_SIDES] = {0};
    throttle_watch clocks = throttle_start(s->gpu, &s->clocks);
    if (suite->tools[KP_HEAD])
        KP_TRY(survey_head(&made[KP_HEAD], s, scratch, suite, err));
    if (suite->tools[KP_BASE])
        KP_TRY(survey_base(&made[KP_BASE], s, scratch, suite, err));
    throttling throttle = throttle_end(&clocks);
    input_watch_listen(&s->opened, NULL);

    suite->is_listed = true;
    suite->base_list_is_unsure = suite->failure[KP_BASE] != NULL;
    suite->live = !suite->cannot_be_live;
    for (kp_side side = 0; side < KP_SIDES; side++) {
        suite->live &= tool_can_be_live(suite->tools[side]) && !suite->failure[side];
        assume_benchmarks(suite, side);
    }
    double weight = 0;
    for (size_t i = 0; i < suite->entries.count; i++)
        weight += entry_weight(suite->entries.items[i]);
    /* A run that failed, or that hung until its time-out, says little about those to come. */
    bool went_well = suite->isolation_left == ISOLATION_ALLOWANCE && !suite->failure[KP_BASE] &&
                     !suite->failure[KP_HEAD];
    if (went_well)
        pace_observe(&suite->pace, weight, made[KP_BASE].process_ms + made[KP_HEAD].process_ms);
    if (counts_as_a_pair(suite, went_well))
        record_as_a_pair(s, scratch, suite, made, throttle);
    return KP_OK;
}

kp_status survey_suite(scheduler *s, suite_ledger *suite, kp_error *err)
{
    kp_arena scratch = {0};
    s->doing = suite->name;
    s->first_run_started_ms = kp_monotonic_ms();
    suite->isolation_left = ISOLATION_ALLOWANCE;
    input_watch_listen(&s->opened, &suite->reach.inputs);
    kp_status status = survey_sides(s, &scratch, suite, err);
    kp_arena_free(&scratch);
    s->first_run_started_ms = 0;
    KP_TRY(status);
    observer_note(s->watcher, "%s: %zu benchmark%s, %s", suite->name, suite->entries.count,
                  suite->entries.count == 1 ? "" : "s", suite->live ? "live" : "alternating");
    sparing_after_survey(s, suite);
    sparing_conclude(s, suite);
    KP_TRY(kernel_reach_narrow(s, suite, err));
    return tuning_share(s, suite, &suite->entries, err);
}
