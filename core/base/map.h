/* A hash table to pointers, from strings or from keys of another kind. Zeroed, it is empty. Keys
 * are borrowed. */
#pragma once

#include "core/base/arena.h"

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    struct kp_map_slot *slots;
    size_t count, capacity;
} kp_map;

/* NULL if absent. */
void *kp_map_get(const kp_map *map, const char *key);
/* Makes room for that many keys in all, which saves growing. */
void kp_map_reserve(kp_map *map, kp_arena *arena, size_t count);
void kp_map_put(kp_map *map, kp_arena *arena, const char *key, void *value);

typedef struct {
    uint64_t (*hash)(const void *key);
    bool (*same)(const void *a, const void *b);
} kp_key_kind;

/* The hash of a key that has several strings: give each the hash of those before it, or 0. */
uint64_t kp_hash_text(uint64_t so_far, const char *text);
void *kp_map_get_by(const kp_map *map, const kp_key_kind *kind, const void *key);
void kp_map_put_by(kp_map *map, kp_arena *arena, const kp_key_kind *kind, const void *key,
                   void *value);
