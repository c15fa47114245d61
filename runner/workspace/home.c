#include "runner/workspace/home.h"

#include "core/base/file.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *const download_caches[] = {
    "bazel", "bazelisk", "conda",   "go-build", "huggingface", "pip", "pypoetry",
    "torch", "rattler",  "sccache", "uv",       "vcpkg",       NULL};

static const char *home_of(kp_arena *arena, const job_side *side)
{
    return kp_sprintf(arena, "%scache/home", side->folder);
}

/* What `folder` has already stays. */
static kp_status link_into(kp_arena *arena, const char *folder, const char *target, kp_error *err)
{
    const char *link = kp_sprintf(arena, "%s%s", folder, strrchr(target, '/'));
    if (kp_file_exists(target) && symlink(target, link) != 0 && errno != EEXIST)
        return kp_fail_errno(err, "cannot make %s", link);
    return KP_OK;
}

kp_status home_provide(kp_arena *arena, const job_side *side, kp_error *err)
{
    const char *home = home_of(arena, side), *cache;
    const char *users_home = getenv("HOME"), *users_cache = getenv("XDG_CACHE_HOME");
    KP_TRY(kp_folder_make(&cache, arena, kp_sprintf(arena, "%s/.cache", home), 0700, err));
    if (!users_home || *users_home != '/')
        return KP_OK;
    if (!users_cache || *users_cache != '/')
        users_cache = kp_sprintf(arena, "%s/.cache", users_home);
    kp_strings entries = kp_folder_entries(arena, users_home);
    for (size_t i = 0; i < entries.count; i++)
        KP_TRY(link_into(arena, home, entries.items[i], err));
    for (const char *const *name = download_caches; *name; name++)
        KP_TRY(link_into(arena, cache, kp_sprintf(arena, "%s/%s", users_cache, *name), err));
    return KP_OK;
}

void home_use(kp_properties *env, kp_arena *arena, const job_side *side)
{
    const char *home = home_of(arena, side);
    kp_properties_set(env, arena, "HOME", home);
    kp_properties_set(env, arena, "XDG_CACHE_HOME", kp_sprintf(arena, "%s/.cache", home));
    kp_properties_set(env, arena, "TORCH_EXTENSIONS_DIR",
                      kp_sprintf(arena, "%s/.cache/torch_extensions", home));
}
