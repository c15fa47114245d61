#include "core/base/map.h"

#include <string.h>

struct kp_map_slot {
    const void *key;
    void *value;
    uint64_t hash; /* Kept, so that a search reads no key but the one that it finds. */
};

uint64_t kp_hash_text(uint64_t so_far, const char *text)
{
    uint64_t hash = so_far * 31 ^ 0xcbf29ce484222325U; /* FNV-1a */
    for (const char *c = text; *c; c++)
        hash = (hash ^ (unsigned char)*c) * 0x100000001b3U;
    return hash;
}

/* The slot that holds `key`, or the empty one where it belongs. The table is never half full. With
 * no `kind`, the key is known to be new. */
static struct kp_map_slot *find(const kp_map *map, const kp_key_kind *kind, const void *key,
                                uint64_t hash)
{
    for (size_t i = hash ^ hash >> 32;; i++) {
        struct kp_map_slot *slot = &map->slots[i & (map->capacity - 1)];
        if (!slot->key || (kind && slot->hash == hash && kind->same(slot->key, key)))
            return slot;
    }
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
            *find(map, NULL, old.slots[i].key, old.slots[i].hash) = old.slots[i];
}

void *kp_map_get_by(const kp_map *map, const kp_key_kind *kind, const void *key)
{
    return map->count ? find(map, kind, key, kind->hash(key))->value : NULL;
}

void kp_map_put_by(kp_map *map, kp_arena *arena, const kp_key_kind *kind, const void *key,
                   void *value)
{
    kp_map_reserve(map, arena, map->count + 1);
    uint64_t hash = kind->hash(key);
    struct kp_map_slot *slot = find(map, kind, key, hash);
    map->count += !slot->key;
    *slot = (struct kp_map_slot){key, value, hash};
}

static uint64_t hash_string(const void *key)
{
    return kp_hash_text(0, key);
}

static bool same_string(const void *a, const void *b)
{
    return strcmp(a, b) == 0;
}

static const kp_key_kind strings = {hash_string, same_string};

void *kp_map_get(const kp_map *map, const char *key)
{
    return kp_map_get_by(map, &strings, key);
}

void kp_map_put(kp_map *map, kp_arena *arena, const char *key, void *value)
{
    kp_map_put_by(map, arena, &strings, key, value);
}
