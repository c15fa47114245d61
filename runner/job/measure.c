#include "runner/job/measure.h"

#include "core/base/clock.h"
#include "runner/explain/kernel_changes.h"
#include "runner/explain/regressions.h"
#include "runner/instruments/counting.h"
#include "runner/job/locks.h"
#include "runner/measure/python_memory.h"
#include "runner/measure/rounds.h"
#include "runner/measure/sparing.h"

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
static kp_status count(const scheduler *s, int64_t budget_ms, bool with_gpu, kp_error *err)
{
    const job_side *sides = s->sides;
    kp_measurement *out = s->measurement;
    int64_t shares = has_timed_suite(sides);
    for (const kp_instrument *each = kp_instruments; each->name; each++)
        shares += counting_is_wanted(s, each, sides);
    int64_t share_ms = budget_ms / (shares ? shares : 1);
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

static kp_status time_suites(scheduler *s, int64_t budget_ms, bool pairs, kp_error *err)
{
    int64_t started_ms = kp_monotonic_ms();
    kp_measurement *out = s->measurement;
    look_for_neighbours(s, out);
    KP_TRY(rounds_run(s, budget_ms - out->measuring_ms - (kp_monotonic_ms() - started_ms), pairs,
                      err));
    look_for_neighbours(s, out);
    out->measuring_ms += kp_monotonic_ms() - started_ms;
    return KP_OK;
}

/* It leaves a part of `*explaining_ms` to what needs no GPU, and takes off what it used. */
static kp_status trace_regressions(scheduler *s, int64_t budget_ms, int64_t *explaining_ms,
                                   kp_error *err)
{
    int64_t started_ms = kp_monotonic_ms(), allowed_ms = *explaining_ms * 4 / 5;
    int64_t unused_ms = budget_ms - s->measurement->measuring_ms;
    KP_TRY(
        regressions_trace(s, started_ms + (unused_ms < allowed_ms ? unused_ms : allowed_ms), err));
    *explaining_ms -= kp_monotonic_ms() - started_ms;
    return KP_OK;
}

/* With no `explaining_ms`, this is a survey, and the timed suites get only their first run. */
static kp_status run_instruments(scheduler *s, int64_t budget_ms, int64_t *explaining_ms,
                                 kp_error *err)
{
    KP_TRY(count(s, budget_ms, false, err));
    if (!needs_gpu(s, s->sides))
        return KP_OK;
    kp_arena held = {0};
    kp_status status = lock_device(&held, s->gpu, s->watcher, err);
    if (status == KP_OK)
        status = count(s, budget_ms, true, err);
    if (status == KP_OK)
        status = time_suites(s, budget_ms, explaining_ms != NULL, err);
    if (status == KP_OK && explaining_ms && *explaining_ms)
        status = trace_regressions(s, budget_ms, explaining_ms, err);
    kp_arena_free(&held);
    return status;
}

/* It is in the arena, as what it watches is closed with that. */
static scheduler *scheduler_for(kp_arena *arena, const job_request *request,
                                const job_side sides[KP_SIDES], kp_measurement *out)
{
    scheduler *s = KP_NEW(arena, scheduler, 1);
    *s = (scheduler){arena,
                     request,
                     sides,
                     out,
                     request->watcher,
                     {request->spec.filter, &out->policy, request->spec.only},
                     .gpu = request->gpu};
    builds_list(&s->builds, arena, sides, &out->policy.ignore_paths);
    return s;
}

static void add_python_memory(const scheduler *s, kp_side side, const kp_suites *suites)
{
    for (size_t i = 0; i < suites->count; i++)
        if (suites->items[i].times_give_memory)
            python_memory_add(&s->measurement->runs[side].results, s->arena, side,
                              &suites->items[i], scheduler_suite(s, suites->items[i].name));
}

kp_status measure_survey(kp_results *out, kp_arena *arena, const job_request *request,
                         const job_side *side, kp_measurement *job, kp_error *err)
{
    job_side sides[KP_SIDES] = {0};
    sides[side->side] = *side;
    kp_measurement surveyed = {.policy = job->policy};
    scheduler *s = scheduler_for(arena, request, sides, &surveyed);
    KP_TRY(run_instruments(s, job->policy.budget_ms / 2, NULL, err));
    add_python_memory(s, side->side, &side->suites);
    *out = surveyed.runs[side->side].results;
    job->measuring_ms = surveyed.measuring_ms;
    return KP_OK;
}

kp_status measure_sides(kp_measurement *out, kp_arena *arena, const job_request *request,
                        const job_side built[KP_SIDES], const job_change *change, kp_error *err)
{
    job_side sides[KP_SIDES] = {built[KP_BASE], built[KP_HEAD]};
    change_leave_out_suites(change, &sides[KP_BASE], NULL, arena);
    change_leave_out_suites(change, &sides[KP_HEAD], out, arena);
    scheduler *s = scheduler_for(arena, request, sides, out);
    s->sparing = change->sparing;
    const kp_suites reached[KP_SIDES] = {sides[KP_BASE].suites, sides[KP_HEAD].suites};
    int64_t explaining_ms = request->skips_causes ? 0 : out->policy.budget_ms / 10;
    s->reserve_for_causes_ms = explaining_ms;
    sparing_by_records(s, sides);
    KP_TRY(run_instruments(s, out->policy.budget_ms, &explaining_ms, err));
    for (kp_side side = 0; side < KP_SIDES; side++)
        add_python_memory(s, side, &reached[side]);
    for (kp_side side = 0; side < KP_SIDES; side++)
        throttle_describe(&s->clocks, &out->runs[side].results.environment, arena);
    warn_of_throttling(s, out);
    observer_note(request->watcher, "measured in %.1f s", (double)out->measuring_ms / 1e3);
    if (request->skips_causes)
        return KP_OK;
    int64_t deadline_ms = kp_monotonic_ms() + explaining_ms;
    kernel_changes_find(s, reached, explaining_ms);
    return regressions_simulate(s, deadline_ms, err);
}
