/* A benchmark's buffers, their contents, and the copies that keep a batch of launches cold. */
#pragma once

#include "cpu_backend.h"
#include "state.h"

static inline void *kp__alloc_in(kp_state *state, const kp__memory *memory, size_t bytes)
{
    if (kp__is_in_loop(state))
        kp_fail(state, "buffers cannot be allocated inside the kp_next loop");
    if (!kp_ok(state))
        return NULL;
    char *data = (char *)memory->alloc(bytes ? bytes : 1, &state->outcome);
    if (!data)
        return NULL;
    kp__buffer *buffer = (kp__buffer *)kp__pool_alloc(&state->pool, sizeof *buffer);
    buffer->next = state->buffers;
    buffer->memory = memory;
    buffer->data = data;
    buffer->bytes = bytes;
    state->buffers = buffer;
    return data;
}

static inline void *kp_alloc(kp_state *state, size_t bytes)
{
    return kp__alloc_in(state, &state->device->memory, bytes);
}

static inline void *kp_alloc_host(kp_state *state, size_t bytes)
{
    return kp__alloc_in(state, kp__host_memory(), bytes);
}

static inline void kp__free_buffers(kp_state *state)
{
    for (; state->buffers; state->buffers = state->buffers->next) {
        const kp__buffer *buffer = state->buffers;
        if (buffer->copies)
            buffer->memory->release(buffer->copies);
        buffer->memory->release(buffer->data);
    }
}

/* The buffer that `pointer` points into, or NULL if the benchmark got the memory elsewhere. */
static inline kp__buffer *kp__find_buffer(const kp_state *state, const void *pointer)
{
    kp__buffer *buffer = state->buffers;
    while (buffer && (uintptr_t)pointer - (uintptr_t)buffer->data >= buffer->bytes)
        buffer = buffer->next;
    return buffer;
}

/* Returns kp_ok, after failing an access that runs off one of our buffers. */
static inline bool kp__may_access(kp_state *state, const void *pointer, size_t count,
                                  size_t element_bytes)
{
    const kp__buffer *buffer = kp__find_buffer(state, pointer);
    if (!pointer) {
        kp_fail(state, "a fill, copy or check was given NULL");
        return false;
    }
    if (buffer) {
        size_t room_bytes = buffer->bytes - (size_t)((const char *)pointer - buffer->data);
        if (count > room_bytes / element_bytes)
            kp_fail(state, "a fill, copy or check of %zu x %zu bytes overruns a buffer of %zu",
                    count, element_bytes, room_bytes);
    }
    return kp_ok(state);
}

static inline uint64_t kp_random(kp_state *state)
{
    return kp__random_at(state->request.seed, state->random_draws++);
}

static inline void kp__fill_buffer(kp_state *state, kp__fill fill)
{
    const kp__buffer *buffer = kp__find_buffer(state, fill.buffer);
    const kp__memory *memory = buffer ? buffer->memory : &state->device->memory;
    if (kp__may_access(state, fill.buffer, fill.count, fill.is_f32 ? sizeof(float) : 1))
        memory->fill(fill, &state->outcome);
}

static inline void kp_fill_u8(kp_state *state, uint8_t *buffer, size_t count)
{
    kp__fill fill = {buffer, count, kp_random(state), false, 0, 0};
    kp__fill_buffer(state, fill);
}

static inline void kp_fill_f32(kp_state *state, float *buffer, size_t count, float low, float high)
{
    kp__fill fill = {buffer, count, kp_random(state), true, low, high};
    kp__fill_buffer(state, fill);
}

static inline void kp__copy(kp_state *state, void *to, const void *from, size_t bytes)
{
    if (kp__may_access(state, to, bytes, 1) && kp__may_access(state, from, bytes, 1))
        state->device->memory.copy(to, from, bytes, &state->outcome);
}

static inline void kp_upload(kp_state *state, void *buffer, const void *host, size_t bytes)
{
    kp__copy(state, buffer, host, bytes);
}

static inline void kp_download(kp_state *state, void *host, const void *buffer, size_t bytes)
{
    kp__copy(state, host, buffer, bytes);
}

static inline void *kp_host_copy(kp_state *state, const void *buffer, size_t bytes)
{
    void *host = kp_alloc_host(state, bytes);
    kp_download(state, host, buffer, bytes);
    return kp_ok(state) ? host : NULL;
}

static inline bool kp__is_cold(const kp_state *state)
{
    return kp_on_gpu(state) && !state->warm;
}

/* Copies keep cudaMalloc's alignment, on which a kernel's choice of loads may depend. */
static inline size_t kp__copy_stride_bytes(const kp__buffer *buffer)
{
    return (buffer->bytes + 255) / 256 * 256;
}

static inline void *kp_rotate(kp_state *state, const void *pointer)
{
    const kp__sampler *sampler = &state->sampler;
    if (!kp__is_cold(state) || !pointer)
        return (void *)pointer;
    kp__buffer *buffer = kp__find_buffer(state, pointer);
    if (!buffer || !kp__is_in_loop(state)) {
        kp_fail(state, "kp_rotate takes a kp_alloc buffer, inside the kp_next loop");
        return (void *)pointer;
    }
    buffer->rotates = true;
    /* A batch starts on the original, which therefore always holds an output to check. */
    int64_t copy = sampler->batch.iterations - sampler->remaining - 2;
    if (copy < 0 || copy >= buffer->copy_count)
        return (void *)pointer;
    return buffer->copies + (size_t)copy * kp__copy_stride_bytes(buffer) +
           ((const char *)pointer - buffer->data);
}

/* How long a batch can be while each iteration has data of its own, in a modest amount of memory.
 * Known once an iteration has shown which buffers rotate. */
static inline int64_t kp__max_cold_iterations(const kp_state *state)
{
    const size_t budget_bytes = (size_t)512 << 20;
    size_t rotating_bytes = 0;
    for (const kp__buffer *buffer = state->buffers; buffer; buffer = buffer->next)
        rotating_bytes += buffer->rotates ? kp__copy_stride_bytes(buffer) : 0;
    return rotating_bytes ? (int64_t)(budget_bytes / rotating_bytes) + 1 : 1;
}

static inline void kp__ensure_copies(kp_state *state, int64_t count)
{
    for (kp__buffer *buffer = state->buffers; buffer && kp_ok(state); buffer = buffer->next) {
        if (!buffer->rotates || buffer->copy_count >= count)
            continue;
        size_t stride_bytes = kp__copy_stride_bytes(buffer);
        bool too_many = (size_t)count > SIZE_MAX / stride_bytes;
        if (buffer->copies)
            buffer->memory->release(buffer->copies);
        buffer->copies = (char *)buffer->memory->alloc(
            too_many ? SIZE_MAX : (size_t)count * stride_bytes, &state->outcome);
        buffer->copy_count = buffer->copies ? count : 0;
        for (int64_t i = 0; i < buffer->copy_count && kp_ok(state); i++)
            buffer->memory->copy(buffer->copies + (size_t)i * stride_bytes, buffer->data,
                                 buffer->bytes, &state->outcome);
    }
}
