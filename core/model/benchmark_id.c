#include "core/model/benchmark_id.h"

kp_benchmark_id kp_id_copy(kp_arena *arena, kp_benchmark_id id)
{
    return (kp_benchmark_id){kp_strdup(arena, id.suite), kp_strdup(arena, id.name),
                             kp_strdup(arena, id.instrument)};
}

static bool part_fits(const char *a, const char *b)
{
    return !a || !b || kp_equal(a, b);
}

bool kp_id_fits(kp_benchmark_id wanted, kp_benchmark_id id)
{
    return part_fits(wanted.name, id.name) && part_fits(wanted.suite, id.suite) &&
           part_fits(wanted.instrument, id.instrument);
}

bool kp_pattern_matches(const char *pattern, kp_benchmark_id id)
{
    if (kp_glob_match(pattern, id.name))
        return true;
    kp_arena scratch = {0};
    bool matches =
        *id.suite && kp_glob_match(pattern, kp_sprintf(&scratch, "%s/%s", id.suite, id.name));
    kp_arena_free(&scratch);
    return matches;
}

void kp_id_enter_suite(kp_benchmark_id *id, kp_arena *arena, const char *suite)
{
    bool has_own = *id->suite && !kp_equal(id->suite, suite);
    id->suite = has_own ? kp_sprintf(arena, "%s/%s", suite, id->suite) : suite;
}

void kp_id_write(kp_writer *writer, const char *name_key, kp_benchmark_id id)
{
    kp_write_string(writer, name_key, id.name);
    kp_write_string(writer, "suite", id.suite);
    kp_write_string(writer, "instrument", id.instrument);
}

kp_benchmark_id kp_id_read(kp_fields *fields, const char *name_key)
{
    kp_benchmark_id id;
    id.name = kp_field_string(fields, name_key, NULL);
    id.suite = kp_field_string(fields, "suite", NULL);
    id.instrument = kp_field_string(fields, "instrument", NULL);
    return id;
}

static uint64_t hash_id(const void *key)
{
    const kp_benchmark_id *id = key;
    return kp_hash_text(kp_hash_text(kp_hash_text(0, id->suite), id->name), id->instrument);
}

static bool same_id(const void *a, const void *b)
{
    return kp_id_fits(*(const kp_benchmark_id *)a, *(const kp_benchmark_id *)b);
}

static const kp_key_kind ids = {hash_id, same_id};

void *kp_id_map_get(const kp_id_map *map, kp_benchmark_id id)
{
    return kp_map_get_by(&map->table, &ids, &id);
}

void kp_id_map_put(kp_id_map *map, kp_arena *arena, kp_benchmark_id id, void *value)
{
    kp_benchmark_id *key = KP_NEW(arena, kp_benchmark_id, 1);
    *key = id;
    kp_map_put_by(&map->table, arena, &ids, key, value);
}
