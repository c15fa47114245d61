#include "core/base/map.h"

#include <stdint.h>
#include <string.h>

struct kp_map_slot {
    const char *key;
    void *value;
    uint64_t hash; /* Kept, so that a search reads no key but the one that it finds. */
};

static uint64_t hash_of(const char *key)
{
    uint64_t hash = 0xcbf29ce484222325U; /* FNV-1a */
    for (const char *c = key; *c; c++)
        hash = (hash ^ (unsigned char)*c) * 0x100000001b3U;
    return hash;
}

/* The slot that holds `key`, or the empty one where it belongs. The table is never half full. */
static struct kp_map_slot *find(const kp_map *map, const char *key, uint64_t hash)
{
    for (size_t i = hash ^ hash >> 32;; i++) {
        struct kp_map_slot *slot = &map->slots[i & (map->capacity - 1)];
        if (!slot->key || (slot->hash == hash && strcmp(slot->key, key) == 0))
            return slot;
    }
}

void *kp_map_get(const kp_map *map, const char *key)
{
    return map->count ? find(map, key, hash_of(key))->value : NULL;
}

void kp_map_reserve(kp_map *map, kp_arena *arena, size_t count)
{
    if (2 * count <= map->capacity)
        return;
    kp_map old = *map;
    for (map->capacity = 16; map->capacity < 2 * count;)
        map->capacity *= 2;
    map->slots = KP_NEW(arena, struct kp_map_slot, map->capacity);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i].key)
            *find(map, old.slots[i].key, old.slots[i].hash) = old.slots[i];
}

void kp_map_put(kp_map *map, kp_arena *arena, const char *key, void *value)
{
    kp_map_reserve(map, arena, map->count + 1);
    uint64_t hash = hash_of(key);
    struct kp_map_slot *slot = find(map, key, hash);
    map->count += !slot->key;
    *slot = (struct kp_map_slot){key, value, hash};
}
