/* Benchmarks that are in another repository. */
#include "cli/commands/init/project.h"

#include "core/base/file.h"
#include "runner/git/address.h"
#include "runner/sandbox/child.h"

#include <stdio.h>
#include <stdlib.h>

enum { CLONE_TIMEOUT_MS = 30 * 60000 };

static void remove_clone(void *path)
{
    kp_error err;
    if (kp_file_remove(path, &err) != KP_OK)
        fprintf(stderr, "kernelpace: %s\n", err.message);
}

/* Only git's own clone learns which branch is the default. It lasts as long as the arena. */
static kp_status clone_tip(const char **out_dir, kp_arena *arena, const char *url, kp_error *err)
{
    const char *parent = getenv("TMPDIR");
    char *dir = kp_sprintf(arena, "%s/kernelpace-init-XXXXXX", parent && *parent ? parent : "/tmp");
    if (!mkdtemp(dir))
        return kp_fail_errno(err, "cannot make the folder %s", dir);
    kp_arena_defer(arena, remove_clone, dir);
    *out_dir = dir;

    kp_properties env = child_environment(arena);
    kp_properties_set(&env, arena, "GIT_TERMINAL_PROMPT", "0");
    kp_properties_set(&env, arena, "GIT_LFS_SKIP_SMUDGE", "1");
    child_spec spec = {.command = "GIT_SSH_COMMAND=\"${GIT_SSH_COMMAND:-ssh} -o BatchMode=yes\" "
                                  "git clone --quiet --no-local --depth=1 -- \"$@\"",
                       .argv = (const char *[]){url, dir, NULL},
                       .env = &env};
    child *process;
    KP_TRY(child_start(&process, arena, &spec, err));
    kp_status status = child_wait(process, CLONE_TIMEOUT_MS, err);
    return status == KP_OK ? KP_OK : kp_context(err, status, "cloning %s", url);
}

/* The repository's name, unless the project has something of that name. */
static const char *choose_path(const project *in, const char *url)
{
    kp_arena *arena = in->arena;
    const char *name = path_name(search_remove(arena, "/?(\\.git)?/*$", url));
    const char *path = search_first(arena, "[a-z0-9_][a-z0-9_-]*$", name, 0);
    path = path ? path : "benchmarks";
    while (search_select(arena, kp_sprintf(arena, "^%s(/|$)", path), &in->all_files, true).count)
        path = kp_sprintf(arena, "%s-pinned", path);
    return path;
}

kp_status project_pin(project *in, const char *url, kp_error *err)
{
    kp_arena *arena = in->arena;
    address place;
    KP_TRY(address_parse(&place, arena, url, err));
    /* In the file, a relative path would start from the project's origin. */
    if (!place.scheme && !kp_file_exists(place.text))
        return kp_fail(err, KP_INVALID, "--benchmarks: there is no folder %s", place.text);
    if (!place.scheme)
        KP_TRY(kp_folder_make(&place.text, arena, place.text, 0755, err));

    const char *dir = NULL;
    project other;
    repo_revision tip;
    KP_TRY(clone_tip(&dir, arena, place.text, err));
    KP_TRY(project_open(&other, arena, dir, err));
    if (repo_resolve(&tip, other.git, "HEAD", err) != KP_OK)
        return kp_fail(err, KP_INVALID, "%s has no commit on its default branch", place.text);

    in->pinned = (kp_pinned_repository){place.text, tip.sha, choose_path(in, place.text)};
    in->pinned_folder = other.folder;
    for (size_t i = 0; i < other.files.count; i++)
        *KP_PUSH(arena, &in->files) =
            kp_sprintf(arena, "%s/%s", in->pinned.path, other.files.items[i]);
    return KP_OK;
}
