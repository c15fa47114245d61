#include "runner/job/measure.h"

#include "core/base/clock.h"
#include "runner/explain/kernel_changes.h"
#include "runner/instruments/counting.h"
#include "runner/job/locks.h"
#include "runner/measure/rounds.h"
#include "runner/measure/survey.h"

#include <math.h>

/* An idle desktop stays below this. NVML's figure lags by up to a second. */
enum { BUSY_FIGURE_LAG_MS = 1200 };

/* Call it while none of our processes is alive. */
static void look_for_neighbours(const scheduler *s, kp_measurement *out)
{
    if (!s->gpu || kp_warnings_have(&out->warnings, "gpu_shared") ||
        gpu_busy_percent(s->gpu) < GPU_SHARED_FROM_PERCENT)
        return;
    kp_sleep_ms(BUSY_FIGURE_LAG_MS);
    unsigned percent = gpu_busy_percent(s->gpu);
    if (percent >= GPU_SHARED_FROM_PERCENT)
        kp_warn(&out->warnings, s->arena, "gpu_shared",
                "Another process kept the GPU %u%% busy, so times are longer and noisier.",
                percent);
}

/* Under a power cap the clock wanders, so only a gap that stays over a benchmark's pairs counts. */
static bool sides_had_unequal_clocks(const ledger_entry *entry)
{
    double pairs = (double)entry->sides[KP_HEAD].pairs.count;
    return fabs(entry->clock_gap_sum) > pairs * log1p(entry->threshold);
}

static void warn_of_throttling(const scheduler *s, kp_measurement *out)
{
    const char *cause = NULL;
    size_t throttled = 0, unequal = 0;
    for (size_t i = 0; i < s->suites.count; i++) {
        for (size_t j = 0; j < s->suites.items[i].entries.count; j++) {
            const ledger_entry *entry = s->suites.items[i].entries.items[j];
            if (entry->throttled_by)
                cause = entry->throttled_by;
            throttled += entry->throttled_by != NULL;
            unequal += sides_had_unequal_clocks(entry);
        }
    }
    if (throttled)
        kp_warn(&out->warnings, s->arena, "throttled",
                "The GPU was throttled by %s during %zu of the benchmarks, even when they were "
                "repeated.",
                cause, throttled);
    else if (unequal)
        kp_warn(&out->warnings, s->arena, "throttled",
                "The GPU's power cap gave base and head different clocks during %zu of the "
                "benchmarks, even when they were repeated.",
                unequal);
}

static kp_status check_size(const scheduler *s, size_t most, kp_error *err)
{
    size_t count = 0;
    for (size_t i = 0; i < s->suites.count; i++)
        count += s->suites.items[i].entries.count;
    if (most && count > most)
        return kp_fail(err, KP_INVALID,
                       "the suites have %zu benchmarks, and a server takes %zu from one job", count,
                       most);
    return KP_OK;
}

static bool has_timed_suite(const job_side sides[KP_SIDES])
{
    for (kp_side side = 0; side < KP_SIDES; side++)
        for (size_t i = 0; i < sides[side].suites.count; i++)
            if (kp_suite_is_timed(&sides[side].suites.items[i]))
                return true;
    return false;
}

/* Runs the exact instruments that do, or do not, hold the GPU. Each gets an equal share of the
 * budget, and so does the timing. */
static kp_status count(const scheduler *s, kp_measurement *out, const job_side sides[KP_SIDES],
                       bool with_gpu, kp_error *err)
{
    int64_t shares = has_timed_suite(sides);
    for (const kp_instrument *each = kp_instruments; each->name; each++)
        shares += counting_is_wanted(s, each, sides);
    int64_t share_ms = s->selection.policy->budget_ms / (shares ? shares : 1);
    int64_t started_ms = kp_monotonic_ms();
    for (const kp_instrument *each = kp_instruments; each->name; each++)
        if (each->holds_gpu == with_gpu)
            KP_TRY(counting_run(s, each, out, sides, share_ms, err));
    out->measuring_ms += kp_monotonic_ms() - started_ms;
    return KP_OK;
}

static bool needs_gpu(const scheduler *s, const job_side sides[KP_SIDES])
{
    bool needed = has_timed_suite(sides);
    for (const kp_instrument *each = kp_instruments; each->name; each++)
        needed |= each->holds_gpu && counting_is_wanted(s, each, sides);
    return needed;
}

static kp_status time_in_pairs(scheduler *s, kp_measurement *out, const job_request *request,
                               const job_side sides[KP_SIDES], kp_error *err)
{
    int64_t started_ms = kp_monotonic_ms();
    look_for_neighbours(s, out);
    KP_TRY(survey_suites(s, out, sides, err));
    KP_TRY(check_size(s, request->most_benchmarks, err));
    /* The survey counts, but cold caches must not leave the pairs with no time at all. */
    int64_t budget_ms = s->selection.policy->budget_ms - out->measuring_ms;
    int64_t survey_ms = kp_monotonic_ms() - started_ms;
    s->deadline_ms = started_ms + budget_ms;
    if (survey_ms > budget_ms / 2) {
        s->deadline_ms += survey_ms - budget_ms / 2;
        observer_note(s->watcher, "the unrecorded runs took %.1f s, so the job outlasts its budget",
                      (double)survey_ms / 1e3);
    }
    KP_TRY(rounds_run(s, err));
    look_for_neighbours(s, out);
    out->measuring_ms += kp_monotonic_ms() - started_ms;
    return KP_OK;
}

/* With no `pairs`, the timed suites get only their survey. */
static kp_status run_instruments(scheduler *s, kp_measurement *out, const job_request *request,
                                 const job_side sides[KP_SIDES], bool pairs, kp_error *err)
{
    KP_TRY(count(s, out, sides, false, err));
    if (!needs_gpu(s, sides))
        return KP_OK;
    kp_arena held = {0};
    kp_status status = lock_device(&held, request->gpu, request->watcher, err);
    if (status == KP_OK)
        status = count(s, out, sides, true, err);
    if (status == KP_OK)
        status =
            pairs ? time_in_pairs(s, out, request, sides, err) : survey_suites(s, out, sides, err);
    kp_arena_free(&held);
    KP_TRY(status);
    for (size_t i = 0; i < s->suites.count; i++)
        ledger_close(&s->suites.items[i], s->arena, out);
    return KP_OK;
}

static scheduler scheduler_for(kp_arena *arena, const job_request *request, const kp_policy *policy)
{
    const kp_job_spec *spec = &request->spec;
    return (scheduler){.arena = arena,
                       .watcher = request->watcher,
                       .selection = {spec->filter, policy, spec->only},
                       .gpu = request->gpu};
}

kp_status measure_survey(kp_results *out, kp_arena *arena, const job_request *request,
                         const job_side *side, const kp_policy *policy, kp_error *err)
{
    scheduler s = scheduler_for(arena, request, policy);
    job_side sides[KP_SIDES] = {0};
    sides[side->side] = *side;
    kp_measurement surveyed = {0};
    KP_TRY(run_instruments(&s, &surveyed, request, sides, false, err));
    *out = surveyed.runs[side->side].results;
    return KP_OK;
}

kp_status measure_sides(kp_measurement *out, kp_arena *arena, const job_request *request,
                        const job_side sides[KP_SIDES], kp_error *err)
{
    scheduler s = scheduler_for(arena, request, &out->policy);
    KP_TRY(run_instruments(&s, out, request, sides, true, err));
    for (kp_side side = 0; side < KP_SIDES; side++)
        throttle_describe(&s.clocks, &out->runs[side].results.environment, arena);
    warn_of_throttling(&s, out);
    kernel_changes_find(out, &s, sides);
    observer_note(request->watcher, "measured in %.1f s", (double)out->measuring_ms / 1e3);
    return KP_OK;
}
