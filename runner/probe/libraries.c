#include "runner/probe/libraries.h"

#include "core/base/crypto.h"
#include "core/base/map.h"

#include <dirent.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* CUDA's libraries reach a gigabyte, and the build id and the symbols come early. */
enum { LIBRARY_HASH_BYTES = 16 << 20, HASH_DIGITS = 12 };

void libraries_trace(kp_properties *env, kp_arena *arena, const char *trace_dir)
{
    kp_properties_set(env, arena, "LD_DEBUG", "libs");
    kp_properties_set(env, arena, "LD_DEBUG_OUTPUT", kp_sprintf(arena, "%s/trace", trace_dir));
}

static const char *short_hash(kp_arena *arena, const char *path, size_t limit_bytes)
{
    char *hash = kp_sha256_file(arena, path, limit_bytes);
    if (hash)
        hash[HASH_DIGITS] = '\0';
    return hash;
}

const char *binary_hash(kp_arena *arena, const char *path)
{
    return short_hash(arena, path, SIZE_MAX);
}

typedef struct {
    kp_arena *arena;
    const sandbox *box;
    const char *checkout;
    bool with_tried; /* Also those that were found, but never started. */
    kp_map seen;
    kp_strings paths;
} collection;

static const char started_mark[] = "calling init: ", tried_mark[] = "trying file=";

static void collect(collection *found, const char *trace_path)
{
    FILE *trace = fopen(trace_path, "re");
    if (!trace)
        return;
    char line[PATH_MAX + 64];
    while (fgets(line, sizeof line, trace)) {
        const char *mark =
            found->with_tried && strstr(line, tried_mark) ? tried_mark : started_mark;
        char *path = strstr(line, mark);
        if (!path)
            continue;
        path += strlen(mark);
        path[strcspn(path, "\n")] = '\0';
        if (*path != '/')
            path = kp_sprintf(found->arena, "%s/%s", found->checkout, path);
        const char *real = sandbox_resolve(found->arena, found->box, path);
        if (!real || kp_ends_with(real, "/" OUR_PRELOADED_LIBRARY) ||
            kp_map_get(&found->seen, real))
            continue;
        kp_map_put(&found->seen, found->arena, real, found);
        *KP_PUSH(found->arena, &found->paths) = real;
    }
    fclose(trace);
}

/* /usr/lib/libz.so.1.2.13 gives lib.libz = "1.2.13 (HASH)". Two libraries of one name are listed.
 */
static void describe(kp_properties *environment, kp_arena *arena, const char *path, bool built)
{
    const char *file = strrchr(path, '/') + 1, *suffix = strstr(file, ".so");
    int name_size = (int)(suffix ? (size_t)(suffix - file) : strlen(file));
    const char *version = suffix ? kp_after(suffix, ".so.") : NULL;
    const char *hash = short_hash(arena, path, built ? SIZE_MAX : LIBRARY_HASH_BYTES);
    if (!hash)
        return;
    const char *key = kp_sprintf(arena, "%s.%.*s", built ? "build" : "lib", name_size, file);
    const char *value = version ? kp_sprintf(arena, "%s (%s)", version, hash) : hash;
    const char *earlier = kp_properties_get(environment, key);
    if (earlier)
        value = strstr(earlier, hash) ? earlier : kp_sprintf(arena, "%s, %s", earlier, value);
    kp_properties_set(environment, arena, key, value);
}

static int by_text(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* One for each process. */
static kp_strings trace_files(kp_arena *arena, const char *trace_dir)
{
    kp_strings paths = {0};
    DIR *traces = opendir(trace_dir);
    for (const struct dirent *entry; traces && (entry = readdir(traces));)
        if (entry->d_name[0] != '.')
            *KP_PUSH(arena, &paths) = kp_sprintf(arena, "%s/%s", trace_dir, entry->d_name);
    if (traces)
        closedir(traces);
    return paths;
}

static bool mentions(const char *trace_path, const char *text)
{
    FILE *trace = fopen(trace_path, "re");
    bool found = false;
    for (char line[PATH_MAX + 64]; trace && !found && fgets(line, sizeof line, trace);)
        found = strstr(line, text) != NULL;
    if (trace)
        fclose(trace);
    return found;
}

bool libraries_sought(const char *trace_dir, const char *name)
{
    kp_arena scratch = {0};
    kp_strings traces = trace_files(&scratch, trace_dir);
    bool sought = false;
    for (size_t i = 0; i < traces.count && !sought; i++)
        sought = mentions(traces.items[i], name);
    kp_arena_free(&scratch);
    return sought;
}

static kp_strings traced_paths(kp_arena *arena, const char *trace_dir, const char *checkout,
                               const sandbox *box, bool with_tried)
{
    collection found = {.arena = arena,
                        .box = box,
                        .checkout = sandbox_inside(arena, box, checkout),
                        .with_tried = with_tried};
    kp_strings traces = trace_files(arena, trace_dir);
    for (size_t i = 0; i < traces.count; i++)
        collect(&found, traces.items[i]);
    if (found.paths.count)
        qsort(found.paths.items, found.paths.count, sizeof *found.paths.items, by_text);
    return found.paths;
}

void libraries_list_built(kp_strings *out, kp_arena *arena, const char *trace_dir,
                          const char *checkout, const char *built_here, const sandbox *box)
{
    kp_arena scratch = {0};
    kp_strings paths = traced_paths(&scratch, trace_dir, checkout, box, true);
    for (size_t i = 0; i < paths.count; i++)
        if (kp_after(paths.items[i], built_here))
            *KP_PUSH(arena, out) = kp_strdup(arena, paths.items[i]);
    kp_arena_free(&scratch);
}

bool libraries_describe(kp_properties *environment, kp_arena *arena, const char *trace_dir,
                        const char *checkout, const char *built_here, const sandbox *box)
{
    kp_arena scratch = {0};
    kp_strings paths = traced_paths(&scratch, trace_dir, checkout, box, false);
    bool uses_cuda = false;
    for (size_t i = 0; i < paths.count; i++) {
        const char *path = paths.items[i];
        describe(environment, arena, path, kp_after(path, built_here));
        uses_cuda |= strstr(path, "/libcuda.so") != NULL;
    }
    kp_arena_free(&scratch);
    return uses_cuda;
}
