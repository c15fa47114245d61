#include "runner/trace/untimed.h"

#include "core/base/clock.h"
#include "runner/tools/protocol.h"

/* The GPU's clock and the host's are matched to within far less than the gap. */
enum { GAP_MS = 2, SAMPLES_OF_A_FAST_ONE = 4 };
static const double slow_ns = 20e6;

static int64_t idle_moment_ns(void)
{
    kp_sleep_ms(GAP_MS);
    int64_t now_ns = kp_monotonic_ns();
    kp_sleep_ms(GAP_MS);
    return now_ns;
}

/* The GPU is idle between requests, so they mark the loop in a harness of any age. */
static kp_status visit_one(untimed_part *part, harness_process *harness, kp_error *err)
{
    kp_result result = protocol_blank_result(part->benchmark);
    result.id.instrument = KP_WALL_TIME;
    int64_t samples = part->benchmark->figures.value < slow_ns ? SAMPLES_OF_A_FAST_ONE : 1;
    part->whole.from_ns = idle_moment_ns();
    KP_TRY(protocol_setup(harness, &result, false, err));
    result.figures.batch = 1;
    /* A visit begins with a warm-up. */
    part->loop = (kp_trace_window){.from_ns = idle_moment_ns(), .iterations = samples + 1};
    KP_TRY(protocol_visit(harness, &result, (size_t)samples, err));
    part->whole.until_ns = part->loop.until_ns = idle_moment_ns();
    KP_TRY(protocol_finish(harness, &result, err));
    part->failure = result.reason;
    part->was_skipped = result.status == KP_RESULT_SKIPPED;
    return KP_OK;
}

static kp_status visit_each(untimed_part *parts, size_t count, kp_arena *arena,
                            const tool_target *target, kp_error *err)
{
    harness_process harness;
    KP_TRY(protocol_open(&harness, arena, target, err));
    for (size_t i = 0; i < count && !harness.broken; i++)
        KP_TRY(visit_one(&parts[i], &harness, err));
    return protocol_close(&harness, err);
}

static int64_t metric_of(const kp_result *result, const char *name)
{
    double value = kp_metrics_get(&result->metrics, name);
    return value >= 0 && value < 0x1p62 ? (int64_t)value : 0;
}

/* The Python harness says when each loop ran. All since the last one is taken for its set-up. */
static void take_results(untimed_part *parts, size_t count, kp_arena *arena, const tool *driver,
                         kp_results *given)
{
    kp_map by_name = {0};
    int64_t last_ns = 0;
    for (size_t i = 0; i < given->benchmarks.count; i++) {
        const kp_result *result = &given->benchmarks.items[i];
        untimed_part *part = KP_NEW(arena, untimed_part, 1);
        *part = (untimed_part){.failure = result->reason, .profile = result->profile};
        part->loop = (kp_trace_window){0, INT64_MAX, driver->times_process};
        if (driver->is_on_python_harness)
            part->loop =
                (kp_trace_window){metric_of(result, "from_ns"), metric_of(result, "until_ns"),
                                  metric_of(result, "calls")};
        part->whole = (kp_trace_window){.from_ns = last_ns, .until_ns = part->loop.until_ns};
        if (driver->is_on_python_harness && part->loop.until_ns)
            last_ns = part->loop.until_ns;
        kp_map_put(&by_name, arena, result->id.name, part);
    }
    for (size_t i = 0; i < count; i++) {
        untimed_part *part = kp_map_get(&by_name, parts[i].benchmark->id.name);
        if (part) {
            part->benchmark = parts[i].benchmark;
            parts[i] = *part;
        }
    }
}

static kp_status run_tool(untimed_part *parts, size_t count, kp_arena *arena, const tool *driver,
                          const tool_target *target, kp_error *err)
{
    kp_results wanted = {0}, given = {0};
    for (size_t i = 0; i < count; i++)
        *KP_PUSH(arena, &wanted.benchmarks) = *parts[i].benchmark;
    tool_selection all = {.policy = &(kp_policy){0}};
    tool_request request = {target, &all, wanted.benchmarks.items, count};
    KP_TRY(driver->run(&given, arena, &request, err));
    take_results(parts, count, arena, driver, &given);
    return KP_OK;
}

kp_status untimed_run(untimed_part *parts, size_t count, kp_arena *arena, const tool *driver,
                      const tool_target *target, kp_error *err)
{
    for (size_t i = 0; i < count; i++)
        parts[i].failure = "it did not run";
    kp_status status = driver->speaks_protocol ? visit_each(parts, count, arena, target, err)
                                               : run_tool(parts, count, arena, driver, target, err);
    if (!child_is_to_blame(status) && status != KP_INVALID)
        return status;
    for (size_t i = 0; i < count; i++)
        parts[i].failure = kp_strdup(arena, err->message);
    return KP_OK;
}
