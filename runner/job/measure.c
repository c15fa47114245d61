#include "runner/job/measure.h"

#include "core/base/clock.h"
#include "runner/job/kernel_changes.h"
#include "runner/job/locks.h"
#include "runner/job/rounds.h"
#include "runner/job/simulation.h"
#include "runner/job/survey.h"

/* An idle desktop stays below this. NVML's figure lags by up to a second. */
enum { BUSY_FIGURE_LAG_MS = 1200 };

/* Call it while none of our processes is alive. */
static void look_for_neighbours(const session *s, kp_measurement *out)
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

static void note_gpu_state(const session *s, kp_measurement *out)
{
    const struct {
        const char *key;
        unsigned value;
    } figures[] = {{"state.gpu_sm_clock_mhz", s->last_state.sm_clock_mhz},
                   {"state.gpu_lowest_sm_clock_mhz", s->lowest_sm_clock_mhz},
                   {"state.gpu_memory_clock_mhz", s->last_state.memory_clock_mhz},
                   {"state.gpu_temperature_c", s->last_state.temperature_c}};
    for (size_t i = 0; i < KP_COUNT(figures); i++)
        for (kp_side side = 0; figures[i].value && side < KP_SIDES; side++)
            kp_properties_set(&out->runs[side].results.environment, s->arena, figures[i].key,
                              kp_sprintf(s->arena, "%u", figures[i].value));

    size_t throttled = 0;
    for (size_t i = 0; i < s->suites.count; i++)
        for (size_t j = 0; j < s->suites.items[i].tallies.count; j++)
            throttled += s->suites.items[i].tallies.items[j]->throttled;
    if (throttled)
        kp_warn(&out->warnings, s->arena, "throttled",
                "The GPU was throttled by %s during %zu of the benchmarks, even when they were "
                "repeated.",
                s->throttle, throttled);
}

static kp_status check_size(const session *s, size_t most, kp_error *err)
{
    size_t count = 0;
    for (size_t i = 0; i < s->suites.count; i++)
        count += s->suites.items[i].tallies.count;
    if (most && count > most)
        return kp_fail(err, KP_INVALID,
                       "the suites have %zu benchmarks, and a server takes %zu from one job", count,
                       most);
    return KP_OK;
}

static kp_status measure_locked(session *s, kp_measurement *out, const job_request *request,
                                const job_side sides[KP_SIDES], kp_error *err)
{
    int64_t started_ms = kp_monotonic_ms();
    KP_TRY(simulate_suites(s, out, sides, err));
    int64_t locked_ms = kp_monotonic_ms();
    look_for_neighbours(s, out);
    KP_TRY(survey_suites(s, out, sides, err));
    KP_TRY(check_size(s, request->most_benchmarks, err));
    /* The survey counts, but cold caches must not leave the pairs with no time at all. */
    int64_t budget_ms = s->selection.policy->budget_ms, survey_ms = kp_monotonic_ms() - locked_ms;
    s->deadline_ms = locked_ms + budget_ms;
    if (survey_ms > budget_ms / 2) {
        s->deadline_ms += survey_ms - budget_ms / 2;
        observer_note(s->watcher, "the unrecorded runs took %.1f s, so the job outlasts its budget",
                      (double)survey_ms / 1e3);
    }
    KP_TRY(rounds_run(s, err));
    look_for_neighbours(s, out);
    out->measuring_ms = kp_monotonic_ms() - started_ms;
    return KP_OK;
}

static session session_for(kp_arena *arena, const job_request *request, const kp_policy *policy)
{
    const kp_job_spec *spec = &request->spec;
    return (session){
        .arena = arena,
        .watcher = request->watcher,
        .selection = {spec->filter, policy, spec->benchmark, spec->suite, spec->instrument},
        .gpu = request->gpu};
}

kp_status measure_survey(kp_results *out, kp_arena *arena, const job_request *request,
                         const job_side *side, const kp_policy *policy, kp_error *err)
{
    session s = session_for(arena, request, policy);
    job_side sides[KP_SIDES] = {0};
    sides[side->side] = *side;
    kp_measurement surveyed = {0};
    kp_arena held = {0};
    kp_status status = lock_device(&held, request->gpu, request->watcher, err);
    if (status == KP_OK)
        status = simulate_suites(&s, &surveyed, sides, err);
    if (status == KP_OK)
        status = survey_suites(&s, &surveyed, sides, err);
    kp_arena_free(&held);
    for (size_t i = 0; i < s.suites.count; i++)
        ledger_close(&s.suites.items[i], arena, &surveyed);
    *out = surveyed.runs[side->side].results;
    return status;
}

kp_status measure_sides(kp_measurement *out, kp_arena *arena, const job_request *request,
                        const job_side sides[KP_SIDES], const kp_policy *policy, kp_error *err)
{
    session s = session_for(arena, request, policy);
    kp_arena held = {0};
    kp_status status = lock_device(&held, request->gpu, request->watcher, err);
    if (status == KP_OK)
        status = measure_locked(&s, out, request, sides, err);
    kp_arena_free(&held);
    KP_TRY(status);

    for (size_t i = 0; i < s.suites.count; i++)
        ledger_close(&s.suites.items[i], arena, out);
    note_gpu_state(&s, out);
    kernel_changes_find(out, &s, sides);
    observer_note(request->watcher, "measured in %.1f s", (double)out->measuring_ms / 1e3);
    return KP_OK;
}
