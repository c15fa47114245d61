/* A hash table from strings to pointers. Zeroed, it is empty. Keys are borrowed. */
#pragma once

#include "core/base/arena.h"

typedef struct {
    struct kp_map_slot *slots;
    size_t count, capacity;
} kp_map;

/* NULL if absent. */
void *kp_map_get(const kp_map *map, const char *key);
/* Makes room for that many keys in all, which saves growing. */
void kp_map_reserve(kp_map *map, kp_arena *arena, size_t count);
void kp_map_put(kp_map *map, kp_arena *arena, const char *key, void *value);
