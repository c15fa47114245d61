#include "runner/job/survey.h"

#include "core/base/clock.h"
#include "core/base/file.h"
#include "runner/job/first_run.h"
#include "runner/probe/libraries.h"

#include <string.h>

enum { ISOLATION_ALLOWANCE = 24 };

static suite_ledger *ledger_named(session *s, const char *name)
{
    for (size_t i = 0; i < s->suites.count; i++)
        if (kp_equal(s->suites.items[i].name, name))
            return &s->suites.items[i];
    suite_ledger *suite = KP_PUSH(s->arena, &s->suites);
    suite->name = name;
    suite->isolation_left = ISOLATION_ALLOWANCE;
    return suite;
}

static tool_target make_target(const session *s, const job_side *side, const kp_suite *suite)
{
    /* Runners on one host differ in their GPU, and so get different cores. */
    tool_target target = {.suite = suite,
                          .checkout = side->checkout,
                          .scratch_dir = side->scratch_dir,
                          .box = side->box,
                          .core_from_last = 1 + (s->gpu ? gpu_index(s->gpu) : 0),
                          .watcher = s->watcher};
    kp_properties_merge(&target.env, s->arena, &side->env);
    kp_properties_set(&target.env, s->arena, "KERNELPACE_DEVICE", kp_device_names[suite->device]);
    if (suite->device == KP_DEVICE_CPU)
        kp_properties_set(&target.env, s->arena, "CUDA_VISIBLE_DEVICES", "");
    kp_buf instruments = {.arena = s->arena};
    for (size_t i = 0; i < suite->instruments.count; i++)
        kp_buf_printf(&instruments, "%s%s", i ? "," : "", suite->instruments.items[i]);
    kp_properties_set(&target.env, s->arena, "KERNELPACE_INSTRUMENTS", instruments.data);
    return target;
}

static void enter_results(session *s, kp_arena *scratch, suite_ledger *suite, kp_side side,
                          const kp_results *given)
{
    for (size_t i = 0; i < given->benchmarks.count; i++) {
        const kp_result *result = &given->benchmarks.items[i];
        tally *entry = ledger_find(suite, scratch, result);
        tool_choice choice = tool_choose(&s->selection, result->suite, result->name);
        const char *only = s->selection.instrument;
        if (choice == FILTERED_OUT || (only && !kp_equal(only, result->instrument)))
            continue;
        if (!entry)
            entry = ledger_add(suite, s->arena, result);
        entry->ignored = choice == IGNORED;
        entry->threshold =
            kp_policy_rule(s->selection.policy, result->suite, result->name).threshold;
        tally_record(entry, s->arena, side, result, false);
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

/* Adds the length of one of its processes to `*spent_ms`. */
static kp_status survey_side(double *spent_ms, session *s, kp_arena *scratch, suite_ledger *suite,
                             const job_side *side, kp_measurement *measurement, kp_error *err)
{
    const tool *driver = suite->tools[side->side];
    const char *trace_dir = kp_sprintf(scratch, "%s/libraries", side->scratch_dir);
    KP_TRY(kp_file_remove(trace_dir, err));
    KP_TRY(kp_folder_make(&trace_dir, scratch, trace_dir, 0755, err));
    tool_target *target = &suite->targets[side->side];
    kp_status status = driver->prepare ? driver->prepare(target, s->arena, err) : KP_OK;

    tool_target traced = *target;
    traced.env = (kp_properties){0};
    traced.launches = &suite->launches[side->side];
    traced.launches_arena = s->arena;
    kp_properties_merge(&traced.env, scratch, &target->env);
    libraries_trace(&traced.env, scratch, tool_path(scratch, target, trace_dir));
    isolation run = {suite, side->side, &traced, &s->selection, scratch, .crash = NULL};
    int64_t started_ms = kp_monotonic_ms();
    if (status == KP_OK)
        status = first_run(&run, err);
    *spent_ms +=
        (double)(kp_monotonic_ms() - started_ms) / (double)(run.processes ? run.processes : 1);

    /* As with any mistake in kernelpace.yml, the head must be able to correct the base's. */
    if (status == KP_INVALID && side->side == KP_HEAD)
        return kp_context(err, status, "the suite %s", suite->name);
    if (status != KP_OK && status != KP_INVALID && !child_is_to_blame(status))
        return status;
    if (status != KP_OK || run.crash)
        session_fail_suite(s, suite, side->side, status != KP_OK ? err->message : run.crash);
    if (status == KP_INVALID)
        suite->tools[KP_BASE] = NULL;
    enter_results(s, scratch, suite, side->side, &run.results);

    kp_properties *environment = &measurement->runs[side->side].results.environment;
    kp_properties_merge(environment, s->arena, &run.results.environment);
    const char *program = program_path(s->arena, &traced);
    if (program)
        *KP_PUSH(s->arena, &suite->binaries[side->side]) = program;
    libraries_list_built(&suite->binaries[side->side], s->arena, trace_dir, side->checkout,
                         side->folder, side->box);
    kp_properties_set(environment, s->arena, kp_sprintf(scratch, "build.%s", suite->name),
                      program ? binary_hash(scratch, program) : NULL);
    bool uses_cuda = libraries_describe(environment, s->arena, trace_dir, side->checkout,
                                        side->folder, side->box) &&
                     traced.suite->device != KP_DEVICE_CPU;
    suite->device[side->side] = uses_cuda ? "gpu" : "cpu";
    if (uses_cuda && driver->times_process && side->side == KP_HEAD)
        kp_warn(&measurement->warnings, s->arena, "startup_timed",
                "The suite %s uses CUDA and is timed as a whole process, so start-up hides its "
                "kernels. Time them with the harness.",
                suite->name);
    return KP_OK;
}

/* A suite that failed as a whole is asked for the other side's benchmarks, to find which is at
 * fault and to measure the rest. */
static void assume_benchmarks(suite_ledger *suite, kp_side side)
{
    for (size_t i = 0; suite->failure[side] && suite->tools[side] && i < suite->tallies.count; i++)
        if (suite->tallies.items[i]->presence[side] == ABSENT)
            suite->tallies.items[i]->presence[side] = ASSUMED;
}

static kp_status survey_suite(session *s, suite_ledger *suite, kp_measurement *measurement,
                              const job_side sides[KP_SIDES], kp_error *err)
{
    double spent_ms = 0, weight = 0;
    suite->live = true;
    for (int side = KP_HEAD; side >= KP_BASE; side--) {
        kp_arena scratch = {0};
        kp_status status = KP_OK;
        if (suite->tools[side])
            status = survey_side(&spent_ms, s, &scratch, suite, &sides[side], measurement, err);
        kp_arena_free(&scratch);
        KP_TRY(status);
        suite->live &=
            suite->tools[side] && suite->tools[side]->speaks_protocol && !suite->failure[side];
    }
    assume_benchmarks(suite, KP_BASE);
    assume_benchmarks(suite, KP_HEAD);
    for (size_t i = 0; i < suite->tallies.count; i++)
        weight += tally_weight(suite->tallies.items[i]);
    /* A run that failed, or that hung until its time-out, says little about those to come. */
    if (suite->isolation_left == ISOLATION_ALLOWANCE && !suite->failure[KP_BASE] &&
        !suite->failure[KP_HEAD])
        pace_observe(&suite->pace, weight, spent_ms);
    observer_note(s->watcher, "%s: %zu benchmark%s, %s", suite->name, suite->tallies.count,
                  suite->tallies.count == 1 ? "" : "s", suite->live ? "live" : "alternating");
    return KP_OK;
}

kp_status survey_suites(session *s, kp_measurement *measurement, const job_side sides[KP_SIDES],
                        kp_error *err)
{
    for (int side = KP_HEAD; side >= KP_BASE; side--) {
        for (size_t i = 0; i < sides[side].suites.count; i++) {
            const kp_suite *written = &sides[side].suites.items[i];
            /* A tool's own suites follow the written one's name. */
            if (s->selection.suite && !kp_after(s->selection.suite, written->name))
                continue;
            if (!written->timed)
                continue;
            suite_ledger *suite = ledger_named(s, written->name);
            KP_TRY(tool_find(&suite->tools[side], written, err));
            suite->targets[side] = make_target(s, &sides[side], written);
        }
    }
    for (size_t i = 0; i < s->suites.count; i++) {
        observer_phase(s->watcher, 0.25, "checking %s", s->suites.items[i].name);
        KP_TRY(survey_suite(s, &s->suites.items[i], measurement, sides, err));
    }
    return KP_OK;
}
