/* What makes a benchmark the same one in two runs. */
#pragma once

#include "core/base/json_read.h"
#include "core/base/json_write.h"
#include "core/base/map.h"

/* Where an id asks for benchmarks, as in a search, a part that is NULL fits any. */
typedef struct {
    const char *suite; /* "" if there is none. */
    const char *name;
    const char *instrument;
} kp_benchmark_id;

kp_benchmark_id kp_id_copy(kp_arena *arena, kp_benchmark_id id);
/* Whether each part that both have is equal. */
bool kp_id_fits(kp_benchmark_id wanted, kp_benchmark_id id);
/* Whether a user's pattern matches the benchmark's name or its suite/name. */
bool kp_pattern_matches(const char *pattern, kp_benchmark_id id);
/* Puts the benchmark into a suite. A suite of its own follows after a slash, to keep names apart.
 */
void kp_id_enter_suite(kp_benchmark_id *id, kp_arena *arena, const char *suite);

/* As the members `name_key`, "suite" and "instrument" of an object. An absent one reads as NULL. */
void kp_id_write(kp_writer *writer, const char *name_key, kp_benchmark_id id);
kp_benchmark_id kp_id_read(kp_fields *fields, const char *name_key);

/* A hash table from whole ids, whose strings it borrows, to pointers. Zeroed, it is empty. */
typedef struct {
    kp_map table;
} kp_id_map;

/* NULL if absent. */
void *kp_id_map_get(const kp_id_map *map, kp_benchmark_id id);
void kp_id_map_put(kp_id_map *map, kp_arena *arena, kp_benchmark_id id, void *value);
