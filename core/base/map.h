/* A hash table from strings to pointers. Zeroed, it is empty. Keys are borrowed. */
#pragma once

#include "core/base/arena.h"

typedef struct {
    struct kp_map_slot *slots;
    size_t count, capacity;
} kp_map;

/* NULL if absent. */
void *kp_map_get(const kp_map *map, const char *key);
void kp_map_put(kp_map *map, kp_arena *arena, const char *key, void *value);
