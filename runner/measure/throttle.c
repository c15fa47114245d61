#include "runner/measure/throttle.h"

#include "core/base/clock.h"

#include <math.h>

/* Notes the reasons that hold now, or have held since the last reading. */
static void take_reading(throttle_watch *watch)
{
    throttle_history *history = watch->history;
    gpu_throttle_totals before = watch->latest;
    watch->latest = gpu_read_throttle_totals(watch->device);
    history->last_state = gpu_read_state(watch->device);
    unsigned clock_mhz = history->last_state.sm_clock_mhz;
    if (!history->lowest_sm_clock_mhz || clock_mhz < history->lowest_sm_clock_mhz)
        history->lowest_sm_clock_mhz = clock_mhz;
    watch->reasons |= history->last_state.reasons | gpu_throttled_by(&before, &watch->latest);
}

throttle_watch throttle_start(const gpu *device, throttle_history *history)
{
    throttle_watch watch = {device, history, .started_ns = kp_monotonic_ns()};
    if (device)
        take_reading(&watch);
    watch.at_start = watch.latest;
    return watch;
}

void throttle_sample(throttle_watch *watch, kp_side side)
{
    bool totals_tell_enough = watch->at_start.counted_reasons && !watch->history->power_capped_ns;
    if (!watch->device || totals_tell_enough)
        return;
    take_reading(watch);
    /* The clock is that of this moment, so a cap that has ended says nothing about it. */
    bool is_capped = watch->history->last_state.reasons & GPU_POWER_CAP;
    unsigned clock_mhz = watch->history->last_state.sm_clock_mhz;
    unsigned *lowest = &watch->lowest_capped_mhz[side], *highest = &watch->highest_free_mhz[side];
    if (is_capped && (!*lowest || clock_mhz < *lowest))
        *lowest = clock_mhz;
    if (!is_capped && clock_mhz > *highest)
        *highest = clock_mhz;
}

/* A process is idle for much of its life, so these two readings are the ones that saw its work. */
static double working_clock_mhz(const throttle_watch *watch, kp_side side)
{
    unsigned capped_mhz = watch->lowest_capped_mhz[side];
    return capped_mhz ? capped_mhz : watch->highest_free_mhz[side];
}

throttling throttle_end(throttle_watch *watch)
{
    if (!watch->device)
        return (throttling){0};
    take_reading(watch);
    watch->history->watched_ns += (uint64_t)(kp_monotonic_ns() - watch->started_ns);
    watch->history->power_capped_ns +=
        gpu_throttled_ns(&watch->at_start, &watch->latest, GPU_POWER_CAP);

    throttling found = {gpu_throttle_cause(watch->reasons & ~(unsigned)GPU_POWER_CAP), 0};
    double base_mhz = working_clock_mhz(watch, KP_BASE),
           head_mhz = working_clock_mhz(watch, KP_HEAD);
    if (watch->reasons & GPU_POWER_CAP && base_mhz > 0 && head_mhz > 0)
        found.clock_gap = log(base_mhz / head_mhz);
    return found;
}

void throttle_describe(const throttle_history *history, kp_properties *environment, kp_arena *arena)
{
    double capped_share = (double)history->power_capped_ns / fmax(1, (double)history->watched_ns);
    const struct {
        const char *key;
        unsigned value;
    } figures[] = {{"state.gpu_sm_clock_mhz", history->last_state.sm_clock_mhz},
                   {"state.gpu_lowest_sm_clock_mhz", history->lowest_sm_clock_mhz},
                   {"state.gpu_memory_clock_mhz", history->last_state.memory_clock_mhz},
                   {"state.gpu_temperature_c", history->last_state.temperature_c},
                   {"state.gpu_power_capped_percent", (unsigned)ceil(100 * fmin(1, capped_share))}};
    for (size_t i = 0; i < KP_COUNT(figures); i++)
        if (figures[i].value)
            kp_properties_set(environment, arena, figures[i].key,
                              kp_sprintf(arena, "%u", figures[i].value));
}
