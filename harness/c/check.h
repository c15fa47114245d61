/* Comparing a benchmark's output with its reference, and hashing it. */
#pragma once

#include "buffers.h"

/* An array of uint8_t, float or double, told apart by their sizes. */
typedef struct {
    const void *data;
    size_t element_bytes;
} kp__array;

static inline double kp__element(kp__array array, size_t index)
{
    if (array.element_bytes == sizeof(double))
        return ((const double *)array.data)[index];
    if (array.element_bytes == sizeof(float))
        return ((const float *)array.data)[index];
    return ((const uint8_t *)array.data)[index];
}

static inline double kp__magnitude(double value)
{
    return value < 0 ? -value : value;
}

/* 64-bit FNV-1a, carried on from one check to the next. */
static inline void kp__hash_output(kp_state *state, const uint8_t *output, size_t bytes)
{
    uint64_t hash = state->checked ? state->output_hash : 0xcbf29ce484222325U;
    for (size_t i = 0; i < bytes; i++)
        hash = (hash ^ output[i]) * 0x100000001b3U;
    state->output_hash = hash;
    state->checked = true;
}

static inline void kp__compare(kp_state *state, kp__array output, kp__array expected, size_t count,
                               double absolute, double relative)
{
    size_t wrong_count = 0, first_wrong = 0;
    for (size_t i = 0; i < count; i++) {
        double got = kp__element(output, i), wanted = kp__element(expected, i);
        bool passes;
        if (kp__is_finite(got) && kp__is_finite(wanted)) {
            double error = kp__magnitude(got - wanted);
            passes = error <= absolute + relative * kp__magnitude(wanted);
            if (error > state->max_error)
                state->max_error = error;
        } else {
            bool is_nan = !kp__is_finite(got) && kp__bits(got) << 12 != 0;
            passes = !is_nan && kp__bits(got) == kp__bits(wanted);
        }
        if (!passes && wrong_count++ == 0)
            first_wrong = i;
    }
    if (wrong_count) {
        kp__number got = kp__format_number(kp__element(output, first_wrong), 9);
        kp__number wanted = kp__format_number(kp__element(expected, first_wrong), 9);
        kp_fail(state, "wrong output in %zu of %zu elements: element %zu is %s, expected %s",
                wrong_count, count, first_wrong, got.text, wanted.text);
    }
}

static inline bool kp_verifying(const kp_state *state)
{
    return state->request.verify && kp_ok(state);
}

static inline void kp__check(kp_state *state, kp__array output, kp__array expected, size_t count,
                             double absolute, double relative)
{
    if (!kp_verifying(state))
        return;
    const kp__buffer *reference = kp__find_buffer(state, expected.data);
    if (count == 0)
        kp_fail(state, "a check was given no elements");
    if (kp_on_gpu(state) && reference && reference->memory == &state->device->memory)
        kp_fail(state, "a check's expected values must be in host memory");
    if (!kp__may_access(state, output.data, count, output.element_bytes) ||
        !kp__may_access(state, expected.data, count, expected.element_bytes))
        return;

    size_t bytes = count * output.element_bytes;
    if (kp_on_gpu(state))
        output.data = kp_host_copy(state, output.data, bytes);
    if (!output.data)
        return;
    kp__hash_output(state, (const uint8_t *)output.data, bytes);
    kp__compare(state, output, expected, count, absolute, relative);
    kp__set_metric(state, "max_error", state->max_error);
}

static inline void kp_check_u8(kp_state *state, const uint8_t *output, const uint8_t *expected,
                               size_t count, int absolute)
{
    kp__array got = {output, sizeof *output}, wanted = {expected, sizeof *expected};
    kp__check(state, got, wanted, count, absolute, 0);
}

static inline void kp_check_f32(kp_state *state, const float *output, const float *expected,
                                size_t count, double absolute, double relative)
{
    kp__array got = {output, sizeof *output}, wanted = {expected, sizeof *expected};
    kp__check(state, got, wanted, count, absolute, relative);
}

static inline void kp_check_f32_f64(kp_state *state, const float *output, const double *expected,
                                    size_t count, double absolute, double relative)
{
    kp__array got = {output, sizeof *output}, wanted = {expected, sizeof *expected};
    kp__check(state, got, wanted, count, absolute, relative);
}

typedef struct {
    char text[17];
} kp__hash_text;

static inline kp__hash_text kp__format_hash(const kp_state *state)
{
    kp__hash_text hash;
    snprintf(hash.text, sizeof hash.text, "%016llx", (unsigned long long)state->output_hash);
    return hash;
}
