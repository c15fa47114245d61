#include "runner/measure/survey.h"

#include "core/base/clock.h"
#include "core/base/file.h"
#include "core/compare/row.h"
#include "runner/measure/first_run.h"
#include "runner/measure/gpu_access.h"
#include "runner/measure/same_way.h"
#include "runner/measure/tuning.h"
#include "runner/probe/libraries.h"

#include <string.h>

enum { ISOLATION_ALLOWANCE = 24 };

static suite_ledger *ledger_named(scheduler *s, const char *name)
{
    for (size_t i = 0; i < s->suites.count; i++)
        if (kp_equal(s->suites.items[i].name, name))
            return &s->suites.items[i];
    suite_ledger *suite = KP_PUSH(s->arena, &s->suites);
    suite->name = name;
    suite->isolation_left = ISOLATION_ALLOWANCE;
    return suite;
}

static tool_target make_target(const scheduler *s, const job_side *side, const kp_suite *suite,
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
        ledger_entry *entry = kp_id_map_get(&suite->by_id, result->id);
        tool_choice choice = tool_choose(&s->selection, result->id);
        if (choice == FILTERED_OUT)
            continue;
        if (!entry)
            entry = ledger_add(suite, s->arena, result);
        entry->ignored = choice == IGNORED;
        entry->threshold = kp_policy_rule(s->selection.policy, result->id).threshold;
        entry_record(entry, s->arena, side, result, recorded);
    }
}

/* The suite's program, where its command starts with a file of the checkout. */
static const char *program_path(kp_arena *arena, const tool_target *target)
{
    kp_buf path = {.arena = arena};
    kp_buf_printf(&path, "%s/", tool_path(arena, target, target->checkout));
    bool quoted = false;
    for (const char *c = target->suite->run; *c && (quoted || !strchr(" \t\n;", *c)); c++) {
        if (*c == '\'')
            quoted = !quoted;
        else
            kp_buf_putc(&path, *c);
    }
    return sandbox_resolve(arena, target->box, kp_buf_text(&path));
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
    const char *trace_dir = kp_sprintf(scratch, "%s/%s", target.scratch_dir, trace_name);
    KP_TRY(kp_file_remove(trace_dir, err));
    KP_TRY(kp_folder_make(&trace_dir, scratch, trace_dir, 0755, err));
    kp_status status = driver->prepare ? driver->prepare(&target, s->arena, err) : KP_OK;

    tool_target traced = target;
    traced.env = (kp_properties){0};
    traced.launches = &suite->launches[side];
    traced.launches_arena = s->arena;
    kp_properties_merge(&traced.env, scratch, &target.env);
    libraries_trace(&traced.env, scratch, tool_path(scratch, &target, trace_dir));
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

static void describe_programs(scheduler *s, kp_arena *scratch, suite_ledger *suite,
                              const job_side *side, const trial *made, kp_measurement *measurement)
{
    kp_properties *environment = &measurement->runs[side->side].results.environment;
    kp_properties_merge(environment, s->arena, &made->results.environment);
    const char *program = program_path(s->arena, &made->target);
    if (program)
        *KP_PUSH(s->arena, &suite->binaries[side->side]) = program;
    libraries_list_built(&suite->binaries[side->side], s->arena, made->trace_dir, side->checkout,
                         side->folder, side->box);
    kp_properties_set(environment, s->arena, kp_sprintf(scratch, "build.%s", suite->name),
                      program ? binary_hash(scratch, program) : NULL);
    bool uses_cuda = libraries_describe(environment, s->arena, made->trace_dir, side->checkout,
                                        side->folder, side->box) &&
                     made->target.suite->device != KP_DEVICE_CPU;
    suite->device[side->side] = uses_cuda ? "gpu" : "cpu";
    suite->targets[side->side].may_use_gpu &= !gpu_access_ran_on(&made->results, "cpu");
    if (uses_cuda && suite->tools[side->side]->times_process && side->side == KP_HEAD)
        kp_warn(&measurement->warnings, s->arena, "startup_timed",
                "The suite %s uses CUDA and is timed as a whole process, so start-up hides its "
                "kernels. Time them with the harness.",
                suite->name);
}

/* Makes the trial the side's survey, and its target the way in which the side is run. */
static void adopt(scheduler *s, kp_arena *scratch, suite_ledger *suite, const job_side *side,
                  const trial *made, kp_measurement *measurement)
{
    suite->targets[side->side] = made->target;
    if (made->failure)
        scheduler_fail_suite(s, suite, side->side, made->failure);
    enter_results(s, suite, side->side, &made->results, false);
    describe_programs(s, scratch, suite, side, made, measurement);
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
                             const job_side sides[KP_SIDES], kp_measurement *measurement,
                             kp_error *err)
{
    const job_side *base = &sides[KP_BASE];
    int allowance = suite->isolation_left;
    KP_TRY(try_base(out, s, scratch, suite, suite->targets[KP_BASE], "libraries", err));

    kp_results dropped = {0};
    const kp_suite *of_head = same_way_suite(s->arena, sides, out->target.suite);
    if (of_head && suite->tools[KP_HEAD] && !suite->failure[KP_HEAD]) {
        trial borrowed;
        suite->isolation_left = allowance;
        KP_TRY(try_base(&borrowed, s, scratch, suite,
                        make_target(s, base, of_head, &base->shared_env), "libraries-shared", err));
        bool base_could = measures_as_much(&dropped, scratch, suite, out, &borrowed);
        same_way_warn(measurement, s->arena, suite->name, base_could);
        if (base_could) {
            *out = borrowed;
        } else {
            dropped.benchmarks.count = 0;
            suite->isolation_left = allowance;
        }
    }
    adopt(s, scratch, suite, base, out, measurement);
    /* The head's way cannot run them again, so this run is their record. */
    enter_results(s, suite, KP_BASE, &dropped, true);
    return KP_OK;
}

/* Its own way comes first, since a variable that it drops may be one that its benchmarks need. */
static kp_status survey_head(trial *out, scheduler *s, kp_arena *scratch, suite_ledger *suite,
                             const job_side *head, kp_measurement *measurement, kp_error *err)
{
    KP_TRY(try_side(out, s, scratch, suite, KP_HEAD, suite->targets[KP_HEAD], "libraries", err));
    if (head->shared_env.count && !out->failure) {
        trial shared;
        int allowance = suite->isolation_left;
        kp_status status = try_side(&shared, s, scratch, suite, KP_HEAD,
                                    make_target(s, head, out->target.suite, &head->shared_env),
                                    "libraries-shared", err);
        if (status != KP_INVALID)
            KP_TRY(status);
        suite->isolation_left = allowance;
        if (status == KP_OK && gives_the_same_rows(scratch, suite, out, &shared))
            *out = shared;
    }
    adopt(s, scratch, suite, head, out, measurement);
    return KP_OK;
}

/* Adds the length of one of its processes to `*spent_ms`. */
static kp_status survey_side(double *spent_ms, scheduler *s, kp_arena *scratch, suite_ledger *suite,
                             const job_side sides[KP_SIDES], kp_side side,
                             kp_measurement *measurement, kp_error *err)
{
    trial made;
    if (side == KP_BASE) {
        KP_TRY(survey_base(&made, s, scratch, suite, sides, measurement, err));
    } else {
        KP_TRY(survey_head(&made, s, scratch, suite, &sides[side], measurement, err));
    }
    *spent_ms += made.process_ms;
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

static kp_status survey_suite(scheduler *s, suite_ledger *suite, kp_measurement *measurement,
                              const job_side sides[KP_SIDES], kp_error *err)
{
    double spent_ms = 0, weight = 0;
    suite->live = true;
    for (int side = KP_HEAD; side >= KP_BASE; side--) {
        kp_arena scratch = {0};
        kp_status status = KP_OK;
        if (suite->tools[side])
            status = survey_side(&spent_ms, s, &scratch, suite, sides, side, measurement, err);
        kp_arena_free(&scratch);
        KP_TRY(status);
        suite->live &=
            suite->tools[side] && suite->tools[side]->speaks_protocol && !suite->failure[side];
    }
    suite->base_list_is_unsure = suite->failure[KP_BASE] != NULL;
    assume_benchmarks(suite, KP_BASE);
    assume_benchmarks(suite, KP_HEAD);
    for (size_t i = 0; i < suite->entries.count; i++)
        weight += entry_weight(suite->entries.items[i]);
    /* A run that failed, or that hung until its time-out, says little about those to come. */
    if (suite->isolation_left == ISOLATION_ALLOWANCE && !suite->failure[KP_BASE] &&
        !suite->failure[KP_HEAD])
        pace_observe(&suite->pace, weight, spent_ms);
    observer_note(s->watcher, "%s: %zu benchmark%s, %s", suite->name, suite->entries.count,
                  suite->entries.count == 1 ? "" : "s", suite->live ? "live" : "alternating");
    return KP_OK;
}

kp_status survey_suites(scheduler *s, kp_measurement *measurement, const job_side sides[KP_SIDES],
                        kp_error *err)
{
    for (int side = KP_HEAD; side >= KP_BASE; side--) {
        for (size_t i = 0; i < sides[side].suites.count; i++) {
            const kp_suite *written = &sides[side].suites.items[i];
            /* A tool's own suites follow the written one's name. */
            if (s->selection.only.suite && !kp_after(s->selection.only.suite, written->name))
                continue;
            if (!kp_suite_is_timed(written))
                continue;
            suite_ledger *suite = ledger_named(s, written->name);
            KP_TRY(tool_find(&suite->tools[side], written, err));
            suite->targets[side] = make_target(s, &sides[side], written, &sides[side].env);
        }
    }
    for (size_t i = 0; i < s->suites.count; i++) {
        observer_phase(s->watcher, 0.25, "checking %s", s->suites.items[i].name);
        KP_TRY(survey_suite(s, &s->suites.items[i], measurement, sides, err));
        KP_TRY(tuning_share(s, &s->suites.items[i], measurement, sides, err));
    }
    return KP_OK;
}
