#include "runner/instruments/simulation.h"

#include "core/base/clock.h"
#include "runner/instruments/callgrind.h"
#include "runner/measure/same_way.h"

typedef struct {
    const scheduler *scheduler;
    kp_side side;
    const tool *driver;
    tool_target target;
    kp_results *results;
    int64_t deadline_ms;
    const kp_id_map *of_head; /* The head's results, once it has them. */
} simulation;

static tool_target cpu_target(const scheduler *s, const job_side *side, const kp_suite *suite,
                              const kp_properties *env)
{
    tool_target target = {.suite = suite,
                          .checkout = side->checkout,
                          .scratch_dir = side->scratch_dir,
                          .box = side->box,
                          .core_from_last = CHILD_FIRST_CORE, /* Another job may be timing. */
                          .watcher = s->watcher};
    kp_properties_merge(&target.env, s->arena, env);
    kp_properties_set(&target.env, s->arena, "KERNELPACE_DEVICE", "cpu");
    kp_properties_set(&target.env, s->arena, "CUDA_VISIBLE_DEVICES", "");
    kp_properties_set(&target.env, s->arena, "KERNELPACE_INSTRUMENTS", KP_CPU_SIMULATION);
    return target;
}

static kp_result *add_result(const simulation *run, const char *name)
{
    kp_arena *arena = run->scheduler->arena;
    kp_result *result = KP_PUSH(arena, &run->results->benchmarks);
    *result = kp_result_named(kp_strdup(arena, name));
    result->id.suite = run->target.suite->name;
    result->id.instrument = KP_CPU_SIMULATION;
    result->figures.unit = KP_CYCLES;
    result->device = "cpu";
    return result;
}

static kp_costs copy_costs(kp_arena *arena, const kp_costs *costs)
{
    kp_costs copy = {0};
    for (size_t i = 0; i < costs->count; i++) {
        kp_cost *cost = KP_PUSH(arena, &copy);
        *cost = costs->items[i];
        cost->name = kp_strdup(arena, cost->name);
    }
    return copy;
}

/* Callgrind's files are large, so only what they come to is kept. */
static kp_status count_benchmark(kp_result *kept, const simulation *run, kp_error *err)
{
    kp_arena scratch = {0}, *arena = run->scheduler->arena;
    kp_result counted = *kept;
    observer until_deadline = *run->target.watcher;
    if (!until_deadline.deadline_ms || run->deadline_ms < until_deadline.deadline_ms)
        until_deadline.deadline_ms = run->deadline_ms;
    tool_target target = run->target;
    target.watcher = &until_deadline;
    kp_status status = observer_check(&until_deadline, err);
    if (status == KP_OK)
        status = callgrind_count(&counted, &scratch, run->driver, &target, err);
    if (status == KP_CANCELLED) {
        kp_result_end(&counted, KP_RESULT_SKIPPED, KP_OUT_OF_BUDGET);
        status = observer_check(run->target.watcher, err);
    }
    kept->status = counted.status;
    kept->reason = kp_strdup(arena, counted.reason);
    kept->figures.value = counted.figures.value;
    kept->figures.statistic = counted.figures.statistic;
    kept->output_hash = kp_strdup(arena, counted.output_hash);
    for (size_t i = 0; i < counted.metrics.count; i++)
        kp_metrics_set(&kept->metrics, arena, counted.metrics.items[i].name,
                       counted.metrics.items[i].value);
    kept->profile.functions = copy_costs(arena, &counted.profile.functions);
    kept->profile.calls = copy_costs(arena, &counted.profile.calls);
    kp_arena_free(&scratch);
    return status;
}

static kp_status count_benchmarks(const simulation *run, kp_error *err)
{
    const scheduler *s = run->scheduler;
    const kp_suite *suite = run->target.suite;
    kp_results listed = {0};
    KP_TRY(callgrind_list(&listed, s->arena, run->driver, &run->target, err));
    kp_properties_merge(&run->results->environment, s->arena, &listed.environment);
    for (size_t i = 0; i < listed.benchmarks.count; i++) {
        const kp_result *benchmark = &listed.benchmarks.items[i];
        tool_choice choice = tool_choose(
            &s->selection, (kp_benchmark_id){suite->name, benchmark->id.name, KP_CPU_SIMULATION});
        if (choice == FILTERED_OUT)
            continue;
        observer_phase(s->watcher, 0.25, "simulating %s on the %s: %zu of %zu", suite->name,
                       kp_side_names[run->side], i + 1, listed.benchmarks.count);
        kp_result *result = add_result(run, benchmark->id.name);
        result->group = benchmark->group;
        result->params = benchmark->params;
        if (choice == IGNORED)
            kp_result_end(result, KP_RESULT_SKIPPED, "ignored");
        else if (kp_result_is_out_of_budget(kp_id_map_get(run->of_head, result->id)))
            kp_result_end(result, KP_RESULT_SKIPPED, KP_OUT_OF_BUDGET);
        else
            KP_TRY(count_benchmark(result, run, err));
    }
    return KP_OK;
}

static kp_status simulate_suite(simulation *run, kp_measurement *out, kp_error *err)
{
    kp_arena *arena = run->scheduler->arena;
    const kp_suite *suite = run->target.suite;
    const char *version;
    KP_TRY(tool_find(&run->driver, suite, err));
    kp_status status;
    if (callgrind_takes(run->driver)) {
        KP_TRY(callgrind_version(&version, arena, &run->target, err));
        kp_properties_set(&run->results->environment, arena, "cpu.simulator", version);
        status = count_benchmarks(run, err);
    } else {
        status = kp_fail(err, run->side == KP_HEAD ? KP_INVALID : KP_FAILED,
                         KP_CONFIG_FILE ": line %zu: only the tools kernelpace and process have "
                                        "cpu_simulation, and %s does not",
                         suite->tool_line, suite->tool);
    }
    if (!child_is_to_blame(status))
        return status;
    const char *reason = kp_strdup(arena, err->message);
    if (run->side == KP_HEAD) {
        kp_result_end(add_result(run, kp_sprintf(arena, "%s (the whole suite)", suite->name)),
                      KP_RESULT_FAILED, reason);
        return KP_OK;
    }
    kp_warn(&out->warnings, arena, "base_failed",
            "The suite %s cannot be simulated on the base: %s", suite->name, reason);
    /* Or the head's would pass as new. */
    kp_id_map counted = kp_results_by_id(arena, run->results);
    const kp_results *head = &out->runs[KP_HEAD].results;
    for (size_t i = 0; i < head->benchmarks.count; i++) {
        const kp_result *theirs = &head->benchmarks.items[i];
        if (kp_equal(theirs->id.suite, suite->name) && !kp_id_map_get(&counted, theirs->id))
            kp_result_end(add_result(run, theirs->id.name), KP_RESULT_FAILED, reason);
    }
    return KP_OK;
}

/* Replaces the base's results from index `first` on, where it can run as the head does. */
static kp_status count_the_heads_way(simulation run, size_t first, const job_side sides[KP_SIDES],
                                     kp_measurement *out, kp_error *err)
{
    kp_arena *arena = run.scheduler->arena;
    const kp_suite *of_head = same_way_suite(arena, sides, run.target.suite);
    if (!of_head || !callgrind_takes(run.driver))
        return KP_OK;
    kp_results *own = run.results, counted = {0};
    run.target = cpu_target(run.scheduler, &sides[KP_BASE], of_head, &sides[KP_BASE].shared_env);
    run.results = &counted;
    kp_status status = count_benchmarks(&run, err);
    if (!child_is_to_blame(status))
        KP_TRY(status);
    kp_id_map by_id = kp_results_by_id(arena, &counted);
    bool base_could = true;
    for (size_t i = first; i < own->benchmarks.count; i++) {
        kp_result *before = &own->benchmarks.items[i];
        const kp_result *now = kp_id_map_get(&by_id, before->id);
        if (now && (now->status == KP_RESULT_OK || kp_result_is_out_of_budget(now)))
            *before = *now;
        else if (before->status == KP_RESULT_OK && (now || status != KP_OK))
            base_could = false;
    }
    same_way_warn(out, arena, of_head->name, base_could);
    return KP_OK;
}

static bool is_selected(const tool_selection *selection, const kp_suite *suite)
{
    return (!selection->only.suite || kp_equal(selection->only.suite, suite->name)) &&
           (!selection->only.instrument || kp_equal(selection->only.instrument, KP_CPU_SIMULATION));
}

static bool base_runs_twice(kp_arena *arena, const job_side sides[KP_SIDES])
{
    const kp_suites *suites = &sides[KP_BASE].suites;
    for (size_t i = 0; i < suites->count; i++)
        if (suites->items[i].simulated && same_way_suite(arena, sides, &suites->items[i]))
            return true;
    return false;
}

kp_status simulate_suites(const scheduler *s, kp_measurement *out, const job_side sides[KP_SIDES],
                          int64_t budget_ms, kp_error *err)
{
    int64_t started_ms = kp_monotonic_ms();
    for (int side = KP_HEAD; side >= KP_BASE; side--) {
        /* The head leaves each run of the base as long as it takes itself. */
        int64_t runs = base_runs_twice(s->arena, sides) ? 3 : 2;
        int64_t deadline_ms = started_ms + (side == KP_HEAD ? budget_ms / runs : budget_ms);
        kp_id_map of_head = kp_results_by_id(s->arena, &out->runs[KP_HEAD].results);
        for (size_t i = 0; i < sides[side].suites.count; i++) {
            const kp_suite *suite = &sides[side].suites.items[i];
            if (!suite->simulated || !is_selected(&s->selection, suite))
                continue;
            simulation run = {s,
                              side,
                              .target = cpu_target(s, &sides[side], suite, &sides[side].env),
                              .results = &out->runs[side].results,
                              .deadline_ms = deadline_ms,
                              .of_head = &of_head};
            size_t first = run.results->benchmarks.count;
            KP_TRY(simulate_suite(&run, out, err));
            if (side == KP_BASE)
                KP_TRY(count_the_heads_way(run, first, sides, out, err));
        }
    }
    return KP_OK;
}
