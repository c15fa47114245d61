#include "core/base/arena.h"

#include <stdalign.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Under AddressSanitizer each allocation is its own block, so that overruns are seen. */
#ifdef __SANITIZE_ADDRESS__
enum { SHARED_BLOCK_BYTES = 0 };
#else
enum { SHARED_BLOCK_BYTES = 32 * 1024 };
#endif

struct kp_arena_block {
    struct kp_arena_block *next;
    alignas(max_align_t) char data[];
};

struct kp_arena_cleanup {
    struct kp_arena_cleanup *next;
    void (*release)(void *);
    void *object;
};

static _Noreturn void out_of_memory(void)
{
    fputs("kernelpace: out of memory\n", stderr);
    abort();
}

static char *add_block(kp_arena *arena, size_t bytes)
{
    struct kp_arena_block *block = calloc(1, sizeof *block + bytes);
    if (!block)
        out_of_memory();
    block->next = arena->blocks;
    arena->blocks = block;
    return block->data;
}

void *kp_arena_alloc(kp_arena *arena, size_t count, size_t size)
{
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 2)
        out_of_memory();
    if (bytes + 1 > SHARED_BLOCK_BYTES / 4)
        return add_block(arena, bytes);

    bytes = (bytes / alignof(max_align_t) + 1) * alignof(max_align_t);
    if (bytes > arena->left_bytes) {
        arena->next = add_block(arena, SHARED_BLOCK_BYTES);
        arena->left_bytes = SHARED_BLOCK_BYTES;
    }
    char *memory = arena->next;
    arena->next += bytes;
    arena->left_bytes -= bytes;
    return memory;
}

void *kp_arena_grow(kp_arena *arena, void *items, size_t count, size_t *capacity, size_t size)
{
    if (items && count < *capacity) {
        memset((char *)items + count * size, 0, size);
        return items;
    }
    *capacity = count < 4 ? 4 : 2 * count;
    void *larger = kp_arena_alloc(arena, *capacity, size);
    if (items)
        memcpy(larger, items, count * size);
    return larger;
}

void kp_arena_defer(kp_arena *arena, void (*release)(void *), void *object)
{
    struct kp_arena_cleanup *cleanup = KP_NEW(arena, struct kp_arena_cleanup, 1);
    *cleanup = (struct kp_arena_cleanup){arena->cleanups, release, object};
    arena->cleanups = cleanup;
}

static void free_nested(void *arena)
{
    kp_arena_free(arena);
}

kp_arena *kp_arena_nested(kp_arena *parent)
{
    kp_arena *nested = KP_NEW(parent, kp_arena, 1);
    kp_arena_defer(parent, free_nested, nested);
    return nested;
}

void kp_arena_free(kp_arena *arena)
{
    for (struct kp_arena_cleanup *cleanup = arena->cleanups; cleanup; cleanup = cleanup->next)
        cleanup->release(cleanup->object);
    while (arena->blocks) {
        struct kp_arena_block *block = arena->blocks;
        arena->blocks = block->next;
        free(block);
    }
    *arena = (kp_arena){0};
}
