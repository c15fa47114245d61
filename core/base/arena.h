/* Memory with one owner and one lifetime: a request, a job or a command.
 * A zeroed arena is ready for use. It belongs to one thread at a time.
 * Allocation never fails: inputs are capped before they get here, so running out ends the process.
 */
#pragma once

#include <stddef.h>

typedef struct {
    struct kp_arena_block *blocks;
    struct kp_arena_cleanup *cleanups;
    char *next;
    size_t left_bytes, total_bytes;
} kp_arena;

/* Zeroed, and aligned for any type. */
__attribute__((returns_nonnull)) void *kp_arena_alloc(kp_arena *arena, size_t count, size_t size);
/* Calls `release(object)` when the arena is freed, latest first. */
void kp_arena_defer(kp_arena *arena, void (*release)(void *), void *object);
/* An arena that can be freed early, and at the latest is freed with its parent. */
kp_arena *kp_arena_nested(kp_arena *parent);
/* Frees everything, and leaves the arena ready for use again. */
void kp_arena_free(kp_arena *arena);

/* Returns an array with room for one more item than `count`. For KP_PUSH. */
__attribute__((returns_nonnull)) void *kp_arena_grow(kp_arena *arena, void *items, size_t count,
                                                     size_t *capacity, size_t size);

#define KP_NEW(arena, type, count) ((type *)kp_arena_alloc((arena), (count), sizeof(type)))
#define KP_COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* A growing array; zeroed, it is empty. */
#define KP_LIST(type)                                                                  \
    struct {                                                                           \
        type *items; /* NOLINT(bugprone-macro-parentheses): a type cannot have them */ \
        size_t count, capacity;                                                        \
    }

/* Appends a zeroed item and gives its address, which holds until the next push. */
#define KP_PUSH(arena, list)                                                                 \
    ((list)->items = kp_arena_grow((arena), (list)->items, (list)->count, &(list)->capacity, \
                                   sizeof *(list)->items),                                   \
     &(list)->items[(list)->count++])
