#include "runner/instruments/counting.h"

#include "core/base/clock.h"
#include "runner/instruments/collector.h"
#include "runner/measure/same_way.h"
#include "runner/tools/protocol.h"

/* In the order of kp_instruments. */
static const collector *const collectors[] = {
#define TIMER(name) NULL,
#define COUNTER(name, unit, better, evidence, holds_gpu, symbol) &(symbol),
#include "core/model/instrument_table.h"
};

/* One instrument on one suite of one side. */
typedef struct {
    const scheduler *scheduler;
    const kp_instrument *instrument;
    const collector *collector;
    kp_side side;
    const tool *driver;
    tool_target target;
    kp_results *results;
    int64_t deadline_ms;
    const kp_id_map *of_head; /* The head's results, once it has them. */
} counting;

static tool_target target_of(const counting *run, const job_side *side, const kp_suite *suite,
                             const kp_properties *env)
{
    const scheduler *s = run->scheduler;
    bool holds_gpu = run->instrument->holds_gpu;
    tool_target target =
        scheduler_target(s, side, suite, holds_gpu ? suite->device : KP_DEVICE_CPU, env);
    if (!holds_gpu) /* Another job may be timing meanwhile. */
        target.core_from_last = CHILD_FIRST_CORE;
    kp_properties_set(&target.env, s->arena, "KERNELPACE_INSTRUMENTS", run->instrument->name);
    return target;
}

static kp_result *add_result(const counting *run, const char *name)
{
    kp_arena *arena = run->scheduler->arena;
    kp_result *result = KP_PUSH(arena, &run->results->benchmarks);
    *result = kp_result_named(kp_strdup(arena, name));
    result->id.suite = run->target.suite->name;
    result->id.instrument = run->instrument->name;
    result->figures.unit = run->instrument->unit;
    result->figures.better = run->instrument->better;
    result->device = run->target.may_use_gpu ? NULL : "cpu";
    return result;
}

/* The suite's benchmarks, with no figures. KP_FAILED or KP_TIMEOUT if its program does not start.
 */
static kp_status list_benchmarks(kp_results *out, const counting *run, kp_error *err)
{
    kp_arena *arena = run->scheduler->arena;
    if (run->driver->list)
        return run->driver->list(out, arena, &run->target, err);
    if (!run->driver->speaks_protocol) {
        *KP_PUSH(arena, &out->benchmarks) = kp_result_named(run->target.suite->name);
        return KP_OK;
    }
    harness_process harness;
    KP_TRY(protocol_open(&harness, arena, &run->target, err));
    *out = harness.listed;
    return protocol_close(&harness, err);
}

/* A collector may read large files, so only what they come to is kept. */
static kp_status count_benchmark(kp_result *kept, const counting *run, kp_error *err)
{
    kp_arena scratch = {0}, *arena = run->scheduler->arena;
    kp_result counted = *kept;
    observer until_deadline = observer_until(run->target.watcher, run->deadline_ms);
    tool_target target = run->target;
    target.watcher = &until_deadline;
    kp_status status = observer_check(&until_deadline, err);
    if (status == KP_OK)
        status = run->collector->collect(&counted, &scratch, run->driver, &target, err);
    if (status == KP_CANCELLED) {
        kp_result_end(&counted, KP_RESULT_SKIPPED, KP_OUT_OF_BUDGET);
        status = observer_check(run->target.watcher, err);
    }
    kept->status = counted.status;
    kept->reason = kp_strdup(arena, counted.reason);
    kept->figures.value = counted.figures.value;
    kept->figures.low = counted.figures.low;
    kept->figures.high = counted.figures.high;
    kept->figures.resolution = counted.figures.resolution;
    kept->device = kp_strdup(arena, counted.device);
    kept->figures.statistic = counted.figures.statistic;
    kept->output_hash = kp_strdup(arena, counted.output_hash);
    kp_metrics_merge(&kept->metrics, arena, &counted.metrics);
    kept->profile.functions = kp_costs_copy(arena, &counted.profile.functions);
    kept->profile.calls = kp_costs_copy(arena, &counted.profile.calls);
    kp_arena_free(&scratch);
    return status;
}

static kp_status count_benchmarks(const counting *run, kp_error *err)
{
    const scheduler *s = run->scheduler;
    const kp_suite *suite = run->target.suite;
    kp_results listed = {0};
    KP_TRY(list_benchmarks(&listed, run, err));
    kp_properties_merge(&run->results->environment, s->arena, &listed.environment);
    for (size_t i = 0; i < listed.benchmarks.count; i++) {
        const kp_result *benchmark = &listed.benchmarks.items[i];
        tool_choice choice =
            tool_choose(&s->selection,
                        (kp_benchmark_id){suite->name, benchmark->id.name, run->instrument->name});
        if (choice == FILTERED_OUT)
            continue;
        observer_phase(s->watcher, 0.25, "%s of %s on the %s: %zu of %zu", run->instrument->name,
                       suite->name, kp_side_names[run->side], i + 1, listed.benchmarks.count);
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

static bool works_with_tool(const counting *run)
{
    return kp_word_index(run->driver->name, run->collector->tools) >= 0;
}

static kp_status refuse_tool(const counting *run, kp_error *err)
{
    const kp_suite *suite = run->target.suite;
    const char *const *tools = run->collector->tools;
    kp_buf names = {.arena = run->scheduler->arena};
    for (size_t i = 0; tools[i]; i++)
        kp_buf_printf(&names, "%s%s", !i ? "" : tools[i + 1] ? ", " : " and ", tools[i]);
    return kp_fail(err, run->side == KP_HEAD ? KP_INVALID : KP_FAILED,
                   KP_CONFIG_FILE ": line %zu: only the tools %s have %s, and %s does not",
                   suite->tool_line, kp_buf_text(&names), run->instrument->name, suite->tool);
}

static kp_status count_suite(counting *run, kp_measurement *out, kp_error *err)
{
    kp_arena *arena = run->scheduler->arena;
    const kp_suite *suite = run->target.suite;
    KP_TRY(tool_find(&run->driver, suite, err));
    if (works_with_tool(run) && run->collector->describe)
        KP_TRY(run->collector->describe(&run->results->environment, arena, &run->target, err));
    kp_status status = works_with_tool(run) ? count_benchmarks(run, err) : refuse_tool(run, err);
    if (!child_is_to_blame(status))
        return status;
    const char *reason = kp_strdup(arena, err->message);
    if (run->side == KP_HEAD) {
        kp_result_end(add_result(run, kp_result_of_whole_suite(arena, suite->name).id.name),
                      KP_RESULT_FAILED, reason);
        return KP_OK;
    }
    kp_warn(&out->warnings, arena, "base_failed", "The suite %s cannot be %s on the base: %s",
            suite->name, run->instrument->evidence, reason);
    /* Or the head's would pass as new. */
    kp_id_map counted = kp_results_by_id(arena, run->results);
    const kp_results *head = &out->runs[KP_HEAD].results;
    for (size_t i = 0; i < head->benchmarks.count; i++) {
        const kp_result *theirs = &head->benchmarks.items[i];
        kp_benchmark_id of_suite = {suite->name, NULL, run->instrument->name};
        if (kp_id_fits(of_suite, theirs->id) && !kp_id_map_get(&counted, theirs->id))
            kp_result_end(add_result(run, theirs->id.name), KP_RESULT_FAILED, reason);
    }
    return KP_OK;
}

/* Replaces the base's results from index `first` on, where it can run as the head does. */
static kp_status count_the_heads_way(counting run, size_t first, const job_side sides[KP_SIDES],
                                     kp_measurement *out, kp_error *err)
{
    kp_arena *arena = run.scheduler->arena;
    const kp_suite *of_head = same_way_suite(arena, sides, run.target.suite);
    if (!of_head || !works_with_tool(&run))
        return KP_OK;
    kp_results *own = run.results, counted = {0};
    run.target = target_of(&run, &sides[KP_BASE], of_head, &sides[KP_BASE].shared_env);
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

static bool asks_for(const scheduler *s, const kp_suite *suite, const kp_instrument *instrument)
{
    bool asks = false;
    for (size_t i = 0; i < suite->counters.count; i++)
        asks |= kp_equal(suite->counters.items[i], instrument->name);
    return asks &&
           kp_id_fits(s->selection.only, (kp_benchmark_id){suite->name, NULL, instrument->name});
}

bool counting_is_wanted(const scheduler *s, const kp_instrument *instrument,
                        const job_side sides[KP_SIDES])
{
    for (kp_side side = 0; side < KP_SIDES; side++)
        for (size_t i = 0; i < sides[side].suites.count; i++)
            if (asks_for(s, &sides[side].suites.items[i], instrument))
                return true;
    return false;
}

static bool base_runs_twice(const scheduler *s, const kp_instrument *instrument,
                            const job_side sides[KP_SIDES])
{
    const kp_suites *suites = &sides[KP_BASE].suites;
    for (size_t i = 0; i < suites->count; i++)
        if (asks_for(s, &suites->items[i], instrument) &&
            same_way_suite(s->arena, sides, &suites->items[i]))
            return true;
    return false;
}

kp_status counting_run(const scheduler *s, const kp_instrument *instrument, kp_measurement *out,
                       const job_side sides[KP_SIDES], int64_t budget_ms, kp_error *err)
{
    int64_t started_ms = kp_monotonic_ms();
    /* The head leaves each run of the base as long as it takes itself. */
    int64_t heads_share_ms = budget_ms / (base_runs_twice(s, instrument, sides) ? 3 : 2);
    for (int side = KP_HEAD; side >= KP_BASE; side--) {
        kp_id_map of_head = kp_results_by_id(s->arena, &out->runs[KP_HEAD].results);
        for (size_t i = 0; i < sides[side].suites.count; i++) {
            const kp_suite *suite = &sides[side].suites.items[i];
            if (!asks_for(s, suite, instrument))
                continue;
            counting run = {s,
                            instrument,
                            collectors[instrument - kp_instruments],
                            side,
                            .results = &out->runs[side].results,
                            .deadline_ms =
                                started_ms + (side == KP_HEAD ? heads_share_ms : budget_ms),
                            .of_head = &of_head};
            run.target = target_of(&run, &sides[side], suite, &sides[side].env);
            size_t first = run.results->benchmarks.count;
            KP_TRY(count_suite(&run, out, err));
            if (side == KP_BASE)
                KP_TRY(count_the_heads_way(run, first, sides, out, err));
        }
    }
    return KP_OK;
}
