#include "core/base/file.h"
#include "runner/git/handles.h"

#include <string.h>

static int add_tag_line(const char *name, git_oid *id, void *lines)
{
    kp_buf_printf(lines, "%s %s\n", git_oid_tostr_s(id), name);
    return 0;
}

/* The way from one absolute folder to another path. */
static const char *way_to(kp_arena *arena, const char *from, const char *to)
{
    kp_buf way = {.arena = arena};
    char *start = kp_sprintf(arena, "%s/", from);
    while (!kp_after(to, start)) {
        *strrchr(start, '/') = '\0';
        strrchr(start, '/')[1] = '\0';
        kp_buf_puts(&way, "../");
    }
    kp_buf_puts(&way, kp_after(to, start));
    return kp_buf_text(&way);
}

static kp_status write_way(kp_arena *arena, const char *folder, const char *name, const char *label,
                           const char *to, kp_error *err)
{
    const char *line = kp_sprintf(arena, "%s%s\n", label, way_to(arena, folder, to));
    return kp_file_write(kp_sprintf(arena, "%s/%s", folder, name), kp_str_of(line), 0644, err);
}

/* Each checkout is a repository of its own, since builds ask git about their folder. It has no
 * objects, and its own files lie beside the checkout. Its paths are relative, so that they hold in
 * a sandbox and in a copy. */
static kp_status prepare(repo *ours, const repo_checkout_spec *spec, kp_error *err)
{
    const char *made;
    KP_TRY(kp_folder_make(&made, ours->arena, spec->dir, 0755, err));
    git_repository *git = NULL;
    git_repository_init_options options = GIT_REPOSITORY_INIT_OPTIONS_INIT;
    options.flags = GIT_REPOSITORY_INIT_MKPATH | GIT_REPOSITORY_INIT_NO_DOTGIT_DIR |
                    GIT_REPOSITORY_INIT_RELATIVE_GITLINK;
    options.workdir_path = spec->dir;
    int code = git_repository_init_ext(&git, spec->git_dir, &options);
    git_repository_free(git);
    KP_TRY(repo_check(code, err, "prepare %s", spec->dir));
    KP_TRY(write_way(ours->arena, spec->dir, ".git", "gitdir: ", spec->git_dir, err));
    return write_way(ours->arena, kp_sprintf(ours->arena, "%s/objects", spec->git_dir),
                     "info/alternates", "", repo_objects_folder(ours), err);
}

kp_status repo_describe_checkout(repo *ours, const repo_checkout_spec *spec, kp_error *err)
{
    kp_buf tags = {.arena = ours->arena};
    KP_TRY(repo_check(git_tag_foreach(spec->tags->git, add_tag_line, &tags), err, "list the tags"));
    KP_TRY(kp_file_write(kp_sprintf(ours->arena, "%s/packed-refs", spec->git_dir),
                         kp_buf_str(&tags), 0644, err));
    return kp_file_write(kp_sprintf(ours->arena, "%s/HEAD", spec->git_dir),
                         kp_str_of(kp_sprintf(ours->arena, "%s\n", spec->commit)), 0644, err);
}

kp_status repo_checkout(repo *ours, const repo_checkout_spec *spec, kp_error *err)
{
    KP_TRY(prepare(ours, spec, err));
    KP_TRY(repo_describe_checkout(ours, spec, err));
    repo side = {.arena = ours->arena};
    git_tree *tree = NULL;
    git_index *nothing = NULL;
    int code = git_repository_open(&side.git, spec->git_dir);
    if (code == 0)
        code = repo_lookup_tree(&tree, &side, spec->tree);
    /* Otherwise libgit2 takes the folder to hold what HEAD does. */
    if (code == 0)
        code = git_index_new(&nothing);
    if (code == 0) {
        git_checkout_options options = GIT_CHECKOUT_OPTIONS_INIT;
        options.checkout_strategy = GIT_CHECKOUT_FORCE;
        options.baseline_index = nothing;
        code = git_checkout_tree(side.git, (git_object *)tree, &options);
    }
    kp_status status = repo_check(code, err, "check out %.7s", spec->commit);
    git_index_free(nothing);
    git_tree_free(tree);
    git_repository_free(side.git);
    return status;
}
