#include "core/files/result_file.h"

#include "core/base/file.h"

#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static bool load_from_folder(kp_str *out, kp_arena *arena, const void *context, const char *path)
{
    char folder[PATH_MAX], file[PATH_MAX];
    if (!realpath(context, folder) ||
        !realpath(*path == '/' ? path : kp_sprintf(arena, "%s/%s", folder, path), file))
        return false;
    const char *rest = kp_after(file, folder);
    kp_error unused;
    return rest && *rest == '/' &&
           kp_file_read(out, arena, file, KP_RESULT_FILE_LIMIT_BYTES, &unused) == KP_OK;
}

/* `path` is NULL for standard input, which has no folder. */
static kp_status parse(kp_results *out, kp_arena *arena, kp_str bytes, const char *path,
                       kp_read_options options, kp_error *err)
{
    const char *slash = path ? strrchr(path, '/') : NULL;
    kp_side_files side_files = {
        load_from_folder,
        slash ? kp_str_copy(arena, (kp_str){path, (size_t)(slash - path) + 1}) : "."};
    options.side_files = path ? &side_files : NULL;
    options.terminated = true;
    return kp_results_parse(out, arena, bytes, options, err);
}

const char *kp_result_file_name(const char *path)
{
    return kp_equal(path, "-") ? "standard input" : path;
}

kp_status kp_result_file_read(kp_results *out, kp_arena *arena, const char *path,
                              kp_read_options options, kp_error *err)
{
    const char *name = kp_result_file_name(path), *on_disk = name == path ? path : NULL;
    kp_str bytes;
    if (kp_file_read_stream(&bytes, arena, on_disk, KP_RESULT_FILE_LIMIT_BYTES, err) != KP_OK)
        return KP_INVALID;
    if (parse(out, arena, bytes, on_disk, options, err) != KP_OK)
        return kp_context(err, KP_INVALID, "%s", name);
    if (out->benchmarks.count == 0)
        return kp_fail(err, KP_INVALID, "%s has no benchmarks", name);
    return KP_OK;
}

typedef struct {
    kp_results *out;
    kp_arena *arena;
    const char *path;
    kp_read_options options;
    kp_status status;
    kp_error err;
} task;

static void *run_task(void *given)
{
    task *t = given;
    t->status = kp_result_file_read(t->out, t->arena, t->path, t->options, &t->err);
    return NULL;
}

kp_status kp_result_file_read_two(kp_results *const out[2], kp_arena *arena,
                                  const char *const paths[2], kp_read_options options,
                                  kp_error *err)
{
    task second = {out[1], kp_arena_nested(arena), paths[1], .options = options};
    pthread_t thread;
    bool started = pthread_create(&thread, NULL, run_task, &second) == 0;
    kp_status status = kp_result_file_read(out[0], arena, paths[0], options, err);
    if (started)
        pthread_join(thread, NULL);
    else
        run_task(&second);
    KP_TRY(status);
    return second.status == KP_OK ? KP_OK : kp_fail(err, second.status, "%s", second.err.message);
}

kp_status kp_result_file_collect(kp_results *out, kp_arena *arena, const char *path,
                                 const char *format, kp_error *err)
{
    kp_str bytes;
    KP_TRY(kp_file_read(&bytes, arena, path, KP_RESULT_FILE_LIMIT_BYTES, err));
    return parse(out, arena, bytes, path, (kp_read_options){.format = format}, err);
}
