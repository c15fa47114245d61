/* Measuring the tick of CUDA's events, which no call gives. Some GPUs stamp them every 32 ns.
 * Others do so every 1,024 ns, or bunch finer stamps on such a grid, which is no better. */
#pragma once

#include "cuda_timers.h"

#if KP_CUDA
/* A sweep times delays from 0 to 4 microseconds. */
enum { KP__SWEEP_COUNT = 160, KP__SWEEP_STEP_NS = 25 };
enum { KP__MAX_FINE_TICK_NS = 128, KP__ASSUMED_TICK_NS = 1024 };

/* Times a delay, followed by an empty one if `twice`. False after an error or a time-out. */
static inline bool kp__time_delay(double *elapsed_ns, kp__device *device, double cycles, bool twice,
                                  kp__outcome *outcome)
{
    const kp__batch batch = {1, device->stream, false, false, true, 0};
    kp__events_start(device, &batch, outcome);
    if (outcome->status != KP__OK)
        return false;
    kp__queue_delay(batch.stream, cycles);
    if (twice)
        kp__queue_delay(batch.stream, 0);
    return kp__events_stop(elapsed_ns, device, &batch, outcome) && outcome->status == KP__OK;
}

/* The shortest of several, since an idle GPU takes a moment to raise its clock. */
static inline bool kp__measure_cycle(double *cycle_ns, kp__device *device, kp__outcome *outcome)
{
    const double cycles = 1e6;
    const int tries = 8;
    for (int i = 0; i < tries; i++) {
        double elapsed_ns = 0;
        if (!kp__time_delay(&elapsed_ns, device, cycles, false, outcome))
            return false;
        if (i == 0 || elapsed_ns / cycles < *cycle_ns)
            *cycle_ns = elapsed_ns / cycles;
    }
    return *cycle_ns > 0;
}

static inline bool kp__sweep(double times_ns[KP__SWEEP_COUNT], kp__device *device, bool twice,
                             kp__outcome *outcome)
{
    const double cycle_ns = ((const kp__cuda_context *)device->context)->cycle_ns;
    for (int i = 0; i < KP__SWEEP_COUNT; i++)
        if (!kp__time_delay(&times_ns[i], device, i * KP__SWEEP_STEP_NS / cycle_ns, twice, outcome))
            return false;
    return true;
}

/* A fine clock fills a sweep's range evenly, and a coarse one leaves gaps. The tick is the gap
 * that, with the larger ones, makes up half of the range; as a power of two. A tenth of the times
 * at each end is left out, as an interruption would make a gap too. */
static inline double kp__tick_of_sweep(const double times_ns[KP__SWEEP_COUNT])
{
    enum { TRIMMED = KP__SWEEP_COUNT / 10, GAP_COUNT = KP__SWEEP_COUNT - 2 * TRIMMED - 1 };
    const double finest_ns = 32, coarsest_ns = 4096;
    double sorted[KP__SWEEP_COUNT], gaps[GAP_COUNT], covered_ns = 0, tick_ns = finest_ns;
    memcpy(sorted, times_ns, sizeof sorted);
    kp__sort(sorted, KP__SWEEP_COUNT);
    for (int i = 0; i < GAP_COUNT; i++)
        gaps[i] = sorted[TRIMMED + i + 1] - sorted[TRIMMED + i];
    kp__sort(gaps, GAP_COUNT);

    const double range_ns = sorted[TRIMMED + GAP_COUNT] - sorted[TRIMMED];
    if (range_ns <= 0)
        return coarsest_ns;
    int gap = GAP_COUNT;
    while (covered_ns < range_ns / 2)
        covered_ns += gaps[--gap];
    while (1.5 * tick_ns < gaps[gap] && tick_ns < coarsest_ns)
        tick_ns *= 2;
    return tick_ns;
}

/* The mean difference of two sweeps, without what was interrupted. False if most of it was. */
static inline bool kp__sweeps_differ_by(double *out_ns, const double *shorter, const double *longer,
                                        double tick_ns)
{
    double differences[KP__SWEEP_COUNT], sum_ns = 0;
    int count = 0;
    for (int i = 0; i < KP__SWEEP_COUNT; i++)
        differences[i] = longer[i] - shorter[i];
    kp__sort(differences, KP__SWEEP_COUNT);
    const double median_ns = differences[KP__SWEEP_COUNT / 2], reach_ns = 2.5 * tick_ns;
    for (int i = 0; i < KP__SWEEP_COUNT; i++) {
        if (differences[i] > median_ns - reach_ns && differences[i] < median_ns + reach_ns) {
            sum_ns += differences[i];
            count++;
        }
    }
    *out_ns = sum_ns / count;
    return count > KP__SWEEP_COUNT / 2;
}

/* Where the gate cannot work, as under a profiler, the tick is taken to be the usual coarse one. */
static inline void kp__measure_tick(kp__device *device, kp__outcome *outcome)
{
    kp__cuda_context *cuda = (kp__cuda_context *)device->context;
    kp__timer *events = &device->timers[KP__GPU_TIME];
    double once_ns[KP__SWEEP_COUNT], twice_ns[KP__SWEEP_COUNT];
    kp__queue_delay(device->stream, 0); /* Behind the gate, loading the kernel would wait for it. */
    if (!kp__cuda_wait("measuring the events' tick", outcome))
        return;
    events->tick_ns = KP__ASSUMED_TICK_NS;
    if (!events->can_gate || !kp__measure_cycle(&cuda->cycle_ns, device, outcome) ||
        !kp__sweep(once_ns, device, false, outcome))
        return;
    events->tick_ns = kp__tick_of_sweep(once_ns);
    events->dithers =
        events->tick_ns > KP__MAX_FINE_TICK_NS && kp__sweep(twice_ns, device, true, outcome) &&
        kp__sweeps_differ_by(&cuda->delay_launch_ns, once_ns, twice_ns, events->tick_ns);
}
#endif
