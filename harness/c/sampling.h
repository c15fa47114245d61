/* The loop. The benchmark owns it, so the harness is a state machine that kp_next steps whenever a
 * batch runs out:
 *
 *     setting up -> first run -> sizing... -> (warming up -> sampling...)... -> loop over
 *
 * With a graph, the benchmark gets control only to have a batch of a new length captured. The
 * steps between two captures all happen inside one call of kp_next.
 */
#pragma once

#include "buffers.h"
#include "simulation.h"

enum { KP__MAX_SIZING_ROUNDS = 10, KP__MAX_GROWTH = 16, KP__MAX_TIME_OUTS = 2, KP__MAX_STRAYS = 3 };

static inline const kp__timer *kp__timer_of(const kp_state *state)
{
    return &state->device->timers[state->request.instrument];
}

static inline int64_t kp__lesser(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline void kp__plan(kp__sampler *sampler, kp__phase phase, int64_t iterations)
{
    sampler->phase = phase;
    sampler->batch.iterations = iterations;
}

static inline void kp__await_visit(kp_state *state)
{
    kp__sampler *sampler = &state->sampler;
    if (!state->request.next_visit(&sampler->visit, state, state->request.driver)) {
        if (state->request.instrument == KP__CPU_SIMULATION)
            kp__ask_valgrind(KP__END_SIMULATING); /* The output's check need not be slow. */
        sampler->phase = KP__LOOP_OVER;
        return;
    }
    sampler->sample_count = 0;
    sampler->time_outs = 0;
    kp__plan(sampler, KP__WARMING_UP, sampler->visit.iterations);
}

static inline void kp__fall_back_to_sync(kp_state *state)
{
    state->sync = true;
    kp__set_metric(state, "sync_fallback", 1);
}

static inline void kp__begin_sizing(kp_state *state)
{
    kp__sampler *sampler = &state->sampler;
    sampler->samples_ns = (double *)kp__pool_alloc(&state->pool, KP__MAX_SAMPLES * sizeof(double));
    sampler->max_iterations = kp__timer_of(state)->max_iterations;
    if (kp__is_cold(state))
        sampler->max_iterations =
            kp__lesser(sampler->max_iterations, kp__max_cold_iterations(state));
    if (state->request.instrument == KP__GPU_TIME && !kp__timer_of(state)->can_gate && !state->sync)
        kp__fall_back_to_sync(state);
    sampler->timings_per_sample = 1;
    kp__plan(sampler, KP__SIZING, 1);
    if (state->request.instrument == KP__CPU_SIMULATION || state->request.has_no_batches) {
        sampler->wished_iterations = 1;
        kp__await_visit(state);
    }
}

/* A batch cannot always grow: on cold data it needs kp_rotate. A sample then times it repeatedly,
 * until that is long enough, and a tick is half a percent of it. */
static inline int kp__timings_per_sample(const kp__timer *timer, double batch_ns)
{
    const double many_ticks_ns = 200 * timer->tick_ns;
    double enough_ns = timer->enough_ns > many_ticks_ns ? timer->enough_ns : many_ticks_ns;
    int timings = 1;
    while (timings < timer->max_timings && timings * batch_ns < enough_ns)
        timings++;
    return timings;
}

/* The smallest difference that a sample resolves, in the time of a whole batch. */
static inline double kp__sample_tick_ns(const kp_state *state)
{
    const kp__timer *timer = kp__timer_of(state);
    bool is_dithered = timer->dithers && !state->sync;
    return timer->tick_ns / (is_dithered ? state->sampler.timings_per_sample : 1);
}

/* Grows the batch until it is long enough. The estimate is the fastest iteration so far, since an
 * interruption can only lengthen one, and a short batch is believed only when seen twice. */
static inline void kp__size_batch(kp_state *state, double iteration_ns)
{
    kp__sampler *sampler = &state->sampler;
    const double enough_ns = kp__timer_of(state)->enough_ns, beyond_doubt_ns = 20e6;
    int64_t tried = sampler->batch.iterations, wish = sampler->max_iterations;
    if (sampler->sizing_rounds++ == 0 || iteration_ns < sampler->fastest_ns)
        sampler->fastest_ns = iteration_ns;
    if (sampler->fastest_ns * (double)wish > enough_ns) {
        wish = (int64_t)(enough_ns / sampler->fastest_ns);
        wish += wish == 0 || sampler->fastest_ns * (double)wish < enough_ns;
    }

    bool believed = sampler->sizing_rounds > 1 || iteration_ns > beyond_doubt_ns;
    if ((wish <= tried && believed) || sampler->sizing_rounds == KP__MAX_SIZING_ROUNDS) {
        sampler->wished_iterations = kp__lesser(wish, tried);
        sampler->timings_per_sample = kp__timings_per_sample(
            kp__timer_of(state), sampler->fastest_ns * (double)sampler->wished_iterations);
        kp__await_visit(state);
    } else {
        kp__plan(sampler, KP__SIZING, kp__lesser(wish, tried * KP__MAX_GROWTH));
    }
}

/* The batch is discarded and run again. While sizing, the way of timing may still change; later it
 * may not, or one benchmark's samples would be of two kinds. */
static inline void kp__handle_time_out(kp_state *state)
{
    kp__sampler *sampler = &state->sampler;
    if (sampler->phase == KP__SIZING && sampler->batch.iterations > 1) {
        sampler->max_iterations = sampler->batch.iterations / 2;
        kp__plan(sampler, KP__SIZING, sampler->max_iterations);
    } else if (sampler->phase == KP__SIZING) {
        kp__fall_back_to_sync(state);
    } else if (++sampler->time_outs > KP__MAX_TIME_OUTS) {
        kp_fail(state, "the GPU timed out while waiting for the timed work to be queued; if that "
                       "work synchronises or makes many launches, call kp_set_sync");
    }
}

/* True if the capture left out work on another stream, and has to be repeated. An
 * interruption of the host looks the same, so it is believed only when seen several times. */
static inline bool kp__handle_stray_work(kp_state *state)
{
    kp__sampler *sampler = &state->sampler;
    sampler->strays_in_a_row = state->device->saw_stray_work ? sampler->strays_in_a_row + 1 : 0;
    if (sampler->strays_in_a_row > KP__MAX_STRAYS)
        kp_fail(state, "the loop's body cannot be captured in a graph: it queues work on a stream "
                       "that is not joined to kp_stream");
    return sampler->strays_in_a_row > 0;
}

static inline void kp__add_timing(kp_state *state, double iteration_ns)
{
    kp__sampler *sampler = &state->sampler;
    sampler->timing_sum_ns += iteration_ns;
    if (++sampler->timing_count < sampler->timings_per_sample)
        return;
    /* With a delay subtracted, an empty body can come out below zero. */
    double mean_ns = sampler->timing_sum_ns / sampler->timing_count;
    sampler->samples_ns[sampler->sample_count++] = mean_ns > 0 ? mean_ns : 0;
    sampler->timing_count = 0;
    sampler->timing_sum_ns = 0;
    if (sampler->sample_count == sampler->visit.samples)
        kp__await_visit(state);
}

static inline void kp__after_batch(kp_state *state, double iteration_ns)
{
    kp__sampler *sampler = &state->sampler;
    switch (sampler->phase) {
    case KP__FIRST_RUN:
        if (state->request.next_visit)
            kp__begin_sizing(state);
        else
            sampler->phase = KP__LOOP_OVER;
        break;
    case KP__SIZING:
        kp__size_batch(state, iteration_ns);
        break;
    case KP__WARMING_UP:
        sampler->phase = KP__SAMPLING;
        break;
    default:
        kp__add_timing(state, iteration_ns);
    }
}

static inline void kp__stop_batch(kp_state *state)
{
    kp__sampler *sampler = &state->sampler;
    double elapsed_ns = 0;
    bool in_time =
        kp__timer_of(state)->stop(&elapsed_ns, state->device, &sampler->batch, &state->outcome);
    sampler->timer_running = false;
    sampler->remaining = 0;
    if (!kp_ok(state))
        return;
    if (in_time)
        kp__after_batch(state, elapsed_ns / (double)sampler->batch.iterations);
    else
        kp__handle_time_out(state);
}

static inline bool kp__start_batch(kp_state *state)
{
    kp__sampler *sampler = &state->sampler;
    const kp__timer *timer = kp__timer_of(state);
    /* A warm-up is never gated: loading a kernel on its first launch waits for the GPU. */
    bool counts = sampler->phase == KP__SIZING || sampler->phase == KP__SAMPLING;
    sampler->batch.stream = state->stream;
    sampler->batch.sampled = sampler->phase == KP__SAMPLING;
    sampler->batch.cold = counts && kp__is_cold(state);
    sampler->batch.gated = counts && timer->can_gate && !state->sync;
    sampler->batch.dither =
        sampler->batch.sampled ? (double)sampler->timing_count / sampler->timings_per_sample : 0;
    kp__ensure_copies(state, sampler->batch.iterations - 1);
    if (kp_ok(state))
        timer->start(state->device, &sampler->batch, &state->outcome);
    if (!kp_ok(state))
        return false;
    sampler->timer_running = true;
    sampler->remaining = sampler->batch.iterations - 1;
    return true;
}

static inline bool kp__begin_capture(kp_state *state)
{
    kp__sampler *sampler = &state->sampler;
    state->device->graph.discard(state->device); /* It points to copies that may now be freed. */
    kp__ensure_copies(state, sampler->batch.iterations - 1);
    if (kp_ok(state))
        state->device->graph.begin(state->stream, &state->outcome);
    sampler->capturing = kp_ok(state);
    sampler->remaining = sampler->batch.iterations - 1;
    return sampler->capturing;
}

static inline void kp__end_capture(kp_state *state)
{
    kp__sampler *sampler = &state->sampler;
    kp__device *device = state->device;
    device->graph.end(device, state->stream, &state->outcome);
    sampler->graph_iterations = kp__handle_stray_work(state) ? 0 : sampler->batch.iterations;
    sampler->capturing = false;
    sampler->remaining = 0;
    /* A first launch may do more than later ones, and only sizing has no warm-up of its own. */
    if (kp_ok(state) && sampler->phase == KP__SIZING)
        device->graph.replay(device, state->stream, &state->outcome);
}

/* Runs batches until one needs the benchmark's loop, and returns false if none does. */
static inline bool kp__continue(kp_state *state)
{
    kp__sampler *sampler = &state->sampler;
    while (kp_ok(state) && sampler->phase != KP__LOOP_OVER) {
        if (!state->graph)
            return kp__start_batch(state);
        if (sampler->graph_iterations != sampler->batch.iterations)
            return kp__begin_capture(state);
        if (kp__start_batch(state)) {
            state->device->graph.replay(state->device, state->stream, &state->outcome);
            kp__stop_batch(state);
        }
    }
    return false;
}

/* Out of line, so that the benchmark's loop holds only a counter and a branch of ours. */
__attribute__((noinline)) static bool kp__next_batch(kp_state *state)
{
    kp__sampler *sampler = &state->sampler;
    if (sampler->timer_running)
        kp__stop_batch(state);
    else if (sampler->capturing)
        kp__end_capture(state);
    else if (sampler->phase == KP__SETTING_UP)
        kp__plan(sampler, KP__FIRST_RUN, 1);
    else
        kp_fail(state, "kp_next was called after its loop had ended; a benchmark has one loop");
    return kp__continue(state);
}

static inline void kp_keep(const void *pointer)
{
    __asm__ __volatile__("" : : "r"(pointer) : "memory");
}

static inline bool kp_next(kp_state *state)
{
    kp_keep(state); /* Or the compiler could merge iterations that store the same values. */
    if (state->sampler.remaining > 0 && kp_ok(state)) {
        state->sampler.remaining--;
        return true;
    }
    return kp__next_batch(state);
}

static inline void kp__call_benchmark(kp_state *state, kp_function *function)
{
    kp__device *device = state->device;
    const kp__timer *timer = kp__timer_of(state);
    if (state->request.next_visit && timer->measure_tick && timer->tick_ns == 0)
        timer->measure_tick(device, &state->outcome);
    function(state);
    if (state->sampler.phase == KP__SETTING_UP)
        kp_fail(state, "the benchmark returned without starting its kp_next loop");
    else if (state->sampler.phase != KP__LOOP_OVER)
        kp_fail(state, "the benchmark left its loop before kp_next returned false");
    if (state->sampler.timer_running)
        kp__stop_batch(state);
    /* A stream of the benchmark's may be gone. If it still captures, settling fails the device. */
    if (state->sampler.capturing && state->stream == device->stream)
        kp__end_capture(state);
    if (device->settle)
        device->settle(&state->outcome);
    if (state->graph)
        device->graph.discard(device);
    kp__free_buffers(state);
}

/* Runs one benchmark and frees its buffers. The results stay in `state` until kp__state_free. */
static inline void kp__run(kp_state *state, kp__device *device, const kp__request *request)
{
    const kp_group *group = request->benchmark->group;
    kp_function *function = device->is_gpu ? group->on_gpu : group->on_cpu;
    memset(state, 0, sizeof *state);
    state->request = *request;
    state->device = device;
    state->stream = device->stream;
    if (!function && device->is_gpu)
        kp_skip(state, "has only a CPU function, and this run is on the gpu");
    else if (!function)
        kp_skip(state, "needs a GPU, and this run is on the cpu (%s)", device->description);
    else if (!kp__timer_of(state)->start)
        kp_skip(state, "%s cannot be measured on the %s", kp__instrument_name(request->instrument),
                kp__device_name(device));
    else
        kp__call_benchmark(state, function);
}

static inline void kp__state_free(kp_state *state)
{
    kp__pool_free(&state->pool);
}
