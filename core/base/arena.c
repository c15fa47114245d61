#include "core/base/arena.h"

#include <stdalign.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* Under AddressSanitizer each allocation is its own block, so that overruns are seen. */
#ifdef __SANITIZE_ADDRESS__
enum { SHARED_BLOCK_BYTES = 0 };
#else
enum { SHARED_BLOCK_BYTES = 32 * 1024 };
#endif
/* An arena that has grown large takes huge pages, since faults would be a quarter of its time. */
enum { HUGE_PAGE_BYTES = 2 << 20 };

struct kp_arena_block {
    struct kp_arena_block *next;
    size_t mapped_bytes; /* 0 if it is from calloc. */
    alignas(max_align_t) char data[];
};

struct kp_arena_cleanup {
    struct kp_arena_cleanup *next;
    void (*release)(void *);
    void *object;
};

static _Noreturn void out_of_memory(void)
{
    enum { EXIT_COULD_NOT = 3 };
    fputs("kernelpace: out of memory; it needs more than this machine or its limits allow\n",
          stderr);
    _exit(EXIT_COULD_NOT);
}

static struct kp_arena_block *map_block(size_t bytes)
{
    bytes = (bytes + HUGE_PAGE_BYTES - 1) / HUGE_PAGE_BYTES * HUGE_PAGE_BYTES;
    struct kp_arena_block *block =
        mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (block == MAP_FAILED)
        return NULL;
    madvise(block, bytes, MADV_HUGEPAGE);
    block->mapped_bytes = bytes;
    return block;
}

static char *add_block(kp_arena *arena, size_t bytes)
{
    bytes += sizeof(struct kp_arena_block);
    bool is_huge = SHARED_BLOCK_BYTES > 0 && bytes >= HUGE_PAGE_BYTES / 2;
    struct kp_arena_block *block = is_huge ? map_block(bytes) : calloc(1, bytes);
    if (!block)
        out_of_memory();
    arena->total_bytes += bytes;
    block->next = arena->blocks;
    arena->blocks = block;
    return block->data;
}

void *kp_arena_alloc(kp_arena *arena, size_t count, size_t size)
{
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 2)
        out_of_memory();
    size_t block_bytes = SHARED_BLOCK_BYTES > 0 && arena->total_bytes > HUGE_PAGE_BYTES / 2
                             ? HUGE_PAGE_BYTES - sizeof(struct kp_arena_block)
                             : SHARED_BLOCK_BYTES;
    if (bytes + 1 > block_bytes / 4)
        return add_block(arena, bytes);

    const size_t step = alignof(max_align_t);
    bytes = bytes ? (bytes + step - 1) / step * step : step;
    if (bytes > arena->left_bytes) {
        arena->next = add_block(arena, block_bytes);
        arena->left_bytes = block_bytes;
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
        if (block->mapped_bytes)
            munmap(block, block->mapped_bytes);
        else
            free(block);
    }
    *arena = (kp_arena){0};
}
