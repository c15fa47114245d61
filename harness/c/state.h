/* One benchmark while it runs: its parameters, its settings and what it reports. */
#pragma once

#include <limits.h>

#include "device.h"
#include "suite.h"

/* A warm-up, then `samples` samples, each of one or more timed batches. */
typedef struct {
    int samples;
    int64_t iterations;
} kp__visit;

/* What the runner, or the command line, wants of a benchmark. */
typedef struct {
    const kp__benchmark *benchmark;
    kp__instrument instrument;
    uint64_t seed;
    bool verify;
    /* Called after set-up and after each visit, with the device idle; returns false to end the
     * loop. If NULL, the loop runs one iteration and nothing is timed. */
    bool (*next_visit)(kp__visit *out, kp_state *state, void *driver);
    void *driver;
    bool has_no_batches; /* Nothing will be timed, so no batch is sized, and no buffer is copied. */
} kp__request;

typedef enum {
    KP__SETTING_UP,
    KP__FIRST_RUN,
    KP__SIZING,
    KP__WARMING_UP,
    KP__SAMPLING,
    KP__LOOP_OVER
} kp__phase;

/* So that a visit's reply fits in one protocol line. */
enum { KP__MAX_SAMPLES = 2000 };

typedef struct {
    int64_t remaining; /* Iterations of the batch that are yet to begin. */
    kp__phase phase;
    kp__batch batch;
    bool timer_running, capturing;
    int64_t graph_iterations; /* Of the batch that the device's graph holds; 0 without one. */

    int sizing_rounds;
    double fastest_ns; /* Of one iteration, while sizing. */
    int64_t max_iterations, wished_iterations;
    int timings_per_sample;
    int strays_in_a_row;

    kp__visit visit;
    int time_outs;
    double *samples_ns; /* Of the latest visit. */
    int sample_count;
    int timing_count; /* Towards the next sample. */
    double timing_sum_ns;
} kp__sampler;

typedef struct kp__buffer {
    struct kp__buffer *next;
    const kp__memory *memory;
    char *data;
    size_t bytes;
    bool rotates;
    char *copies;
    int64_t copy_count;
} kp__buffer;

typedef struct kp__metric {
    struct kp__metric *next;
    const char *name;
    double value;
} kp__metric;

struct kp_state {
    kp__sampler sampler;
    kp__request request;
    kp__device *device;
    kp__pool pool;
    kp__outcome outcome;

    kp_cuda_stream stream;
    bool sync, warm, graph;
    kp__buffer *buffers;
    uint64_t random_draws;

    kp__metric *metrics;
    size_t bytes;
    bool checked;
    double max_error;
    uint64_t output_hash;
};

static inline bool kp_ok(const kp_state *state)
{
    return state->outcome.status == KP__OK;
}

/* NOLINTNEXTLINE(cert-dcl50-cpp): this header is also C */
static inline void kp_skip(kp_state *state, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    kp__end_with_list(&state->outcome, KP__SKIPPED, format, arguments);
    va_end(arguments);
}

/* NOLINTNEXTLINE(cert-dcl50-cpp): this header is also C */
static inline void kp_fail(kp_state *state, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    kp__end_with_list(&state->outcome, KP__FAILED_ERROR, format, arguments);
    va_end(arguments);
}

static inline bool kp_cuda(kp_state *state, int error)
{
    if (error && state->device->blame)
        state->device->blame(error, &state->outcome);
    else if (error)
        kp_fail(state, "CUDA error %d in a benchmark on the cpu", error);
    return kp_ok(state);
}

static inline const char *kp_text(kp_state *state, const char *axis)
{
    const kp__benchmark *benchmark = state->request.benchmark;
    int index = kp__find_axis(benchmark->group, axis);
    if (index >= 0)
        return benchmark->values[index];
    kp_fail(state, "there is no axis named %s", axis);
    return "";
}

static inline int kp__reject_value(kp_state *state, const char *axis, const char *wanted,
                                   const char *detail)
{
    kp_fail(state, "%s=%s is not %s%s", axis, kp_text(state, axis), wanted, detail);
    return 0;
}

static inline int64_t kp_int(kp_state *state, const char *axis)
{
    int64_t value;
    if (kp__parse_int(&value, kp_text(state, axis)))
        return value;
    return kp__reject_value(state, axis, "an integer", "");
}

static inline double kp_real(kp_state *state, const char *axis)
{
    double value;
    if (kp__parse_real(&value, kp_text(state, axis)))
        return value;
    return kp__reject_value(state, axis, "a number", "");
}

static inline int kp_choice(kp_state *state, const char *axis, const char *choices)
{
    int index = kp__find_word(choices, " ", kp_text(state, axis));
    return index >= 0 ? index : kp__reject_value(state, axis, "one of: ", choices);
}

static inline int kp_shape(kp_state *state, const char *axis, int *sizes, int capacity)
{
    const char *rest = kp_text(state, axis);
    memset(sizes, 0, (size_t)capacity * sizeof *sizes);
    for (int count = 0; count < capacity && *rest >= '1' && *rest <= '9';) {
        char *end;
        long long size = strtoll(rest, &end, 10);
        if (size > INT_MAX || (*end && *end != 'x'))
            break;
        sizes[count++] = (int)size;
        if (!*end)
            return count;
        rest = end + 1;
    }
    memset(sizes, 0, (size_t)capacity * sizeof *sizes);
    return kp__reject_value(state, axis, "a shape such as 4x3, or has too many sizes", "");
}

static inline const void *kp_data(const kp_state *state)
{
    return state->request.benchmark->group->data;
}

static inline bool kp_on_gpu(const kp_state *state)
{
    return state->device->is_gpu;
}

static inline kp_cuda_stream kp_stream(const kp_state *state)
{
    return state->stream;
}

static inline bool kp__is_in_loop(const kp_state *state)
{
    return state->sampler.timer_running || state->sampler.capturing;
}

/* Samples taken under different settings would not be comparable. */
static inline bool kp__is_before_loop(kp_state *state, const char *function)
{
    if (state->sampler.phase != KP__SETTING_UP)
        kp_fail(state, "%s must be called before the kp_next loop", function);
    return kp_ok(state);
}

static inline void kp_set_sync(kp_state *state)
{
    if (kp__is_before_loop(state, "kp_set_sync"))
        state->sync = true;
}

static inline void kp_set_warm(kp_state *state)
{
    if (kp__is_before_loop(state, "kp_set_warm"))
        state->warm = true;
}

static inline void kp_set_stream(kp_state *state, kp_cuda_stream stream)
{
    if (kp__is_before_loop(state, "kp_set_stream") && kp_on_gpu(state))
        state->stream = stream;
}

static inline void kp_set_graph(kp_state *state)
{
    if (kp__is_before_loop(state, "kp_set_graph") && kp_on_gpu(state))
        state->graph = true;
}

static inline void kp__set_metric(kp_state *state, const char *name, double value)
{
    kp__metric **link = &state->metrics;
    while (*link && strcmp((*link)->name, name) != 0)
        link = &(*link)->next;
    if (!*link) {
        *link = (kp__metric *)kp__pool_alloc(&state->pool, sizeof **link);
        (*link)->name = kp__pool_text(&state->pool, name, strlen(name));
    }
    (*link)->value = value;
}

static inline void kp_metric(kp_state *state, const char *name, double value)
{
    if (!*name || strlen(name) > KP__MAX_NAME_BYTES ||
        kp__find_word("bytes max_error sync_fallback", " ", name) >= 0)
        kp_fail(state, "a metric cannot be named \"%.60s\"", name);
    else if (!kp__is_finite(value))
        kp_fail(state, "the metric %s is not finite", name);
    else
        kp__set_metric(state, name, value);
}

static inline void kp_set_bytes(kp_state *state, size_t bytes)
{
    state->bytes = bytes;
    kp__set_metric(state, "bytes", (double)bytes);
}
