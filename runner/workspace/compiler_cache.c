#include "runner/workspace/compiler_cache.h"

#include "core/base/file.h"
#include "runner/sandbox/child.h"

#include <string.h>

enum { INSTALL_TIMEOUT_MS = 60000 };

extern const kp_embedded_file compiler_cache_files[];

kp_status compiler_cache_provide(kp_arena *arena, const char *work_dir, kp_error *err)
{
    const char *folder = kp_sprintf(arena, "%s/" COMPILER_CACHE_FOLDER, work_dir);
    KP_TRY(kp_folder_make(&folder, arena, folder, 0755, err));
    return kp_file_write(kp_sprintf(arena, "%s/" COMPILER_CACHE_SCRIPT, work_dir),
                         kp_embedded_find(compiler_cache_files, COMPILER_CACHE_SCRIPT), 0755, err);
}

/* The script runs where the build will, since only there does the PATH mean the same. */
static kp_status install(const char **out_path, kp_arena *arena, const job_side *side,
                         const char *folder, const char *machine, const observer *watcher,
                         kp_error *err)
{
    const char *script = kp_sprintf(arena, "%s/" COMPILER_CACHE_SCRIPT, side->work_dir);
    const char *argv[] = {sandbox_inside(arena, side->box, script), "--install", folder, machine,
                          NULL};
    child_spec spec = {
        .argv = argv, .dir = "/", .env = &side->env, .watcher = watcher, .box = side->box};
    child *process;
    KP_TRY(child_start(&process, arena, &spec, err));
    KP_TRY(child_wait(process, INSTALL_TIMEOUT_MS, err));
    *out_path = kp_str_copy(arena, (kp_str){process->tail, process->tail_bytes});
    return kp_after(*out_path, folder) ? KP_OK : kp_fail(err, KP_FAILED, "it is not installed");
}

kp_status compiler_cache_environment(kp_properties *out, kp_arena *arena, const job_side *side,
                                     const char *machine, const observer *watcher, kp_error *err)
{
    static const char *const launchers[] = {
        "CMAKE_C_COMPILER_LAUNCHER", "CMAKE_CXX_COMPILER_LAUNCHER", "CMAKE_CUDA_COMPILER_LAUNCHER"};
    *out = (kp_properties){0};
    kp_properties_merge(out, arena, &side->env);
    if (kp_properties_get(out, "CCACHE_DISABLE"))
        return KP_OK;

    const char *cache = kp_properties_get(out, "KERNELPACE_CACHE"), *path;
    const char *folder = kp_sprintf(arena, "%s/compilers", cache);
    /* In a PATH and in CMake's lists, these two part one entry from the next. */
    kp_status status = strpbrk(folder, ":;")
                           ? kp_fail(err, KP_FAILED, "the work folder's path has a : or a ;")
                           : install(&path, arena, side, folder, machine, watcher, err);
    if (child_is_to_blame(status)) {
        observer_note(watcher, "ccache is not used, so every file is compiled: %s", err->message);
        return KP_OK;
    }
    KP_TRY(status);
    kp_properties_set(out, arena, "PATH", path);
    for (size_t i = 0; i < KP_COUNT(launchers); i++)
        if (!kp_properties_get(out, launchers[i]))
            kp_properties_set(out, arena, launchers[i], kp_sprintf(arena, "%s/bin/ccache", folder));
    if (side->box && !side->trusted) {
        kp_properties_set(out, arena, "CCACHE_READONLY", "1");
        kp_properties_set(out, arena, "CCACHE_NOSTATS", "1");
        kp_properties_set(out, arena, "CCACHE_TEMPDIR", "/tmp");
    }
    /* A ccache that the build calls by its own path would lack our script's checks. */
    kp_properties_set(out, arena, "CCACHE_DISABLE", "1");
    return KP_OK;
}
