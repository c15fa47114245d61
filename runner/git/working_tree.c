/* The user's working tree, uncommitted edits included, as a tree in our repository. */
#include "core/base/file.h"
#include "runner/git/clones.h"
#include "runner/git/handles.h"

#include <git2/sys/repository.h>

typedef struct {
    const repo *user;
    git_index *index;
} snapshot;

/* An untracked repository inside the working tree comes as a folder, which no index can hold. An
 * LFS file would look changed, as libgit2 compares it with its pointer, and a file that a sparse
 * checkout leaves out would look deleted. */
static int should_skip(const char *path, const char *pathspec, void *context)
{
    (void)pathspec;
    const snapshot *taking = context;
    const git_index_entry *entry = git_index_get_bypath(taking->index, path, 0);
    bool is_left_out =
        entry && entry->flags_extended & GIT_INDEX_ENTRY_SKIP_WORKTREE &&
        !kp_file_exists(kp_sprintf(taking->user->arena, "%s%s", repo_folder(taking->user), path));
    return kp_ends_with(path, "/") || is_left_out ||
           (entry && repo_is_smudged(taking->user, entry));
}

/* The user's index says which ignored files are tracked all the same, and spares us reading the
 * files that have not changed. It stays in memory. */
static kp_status starting_index(git_index **out, git_repository *view, const repo *ours,
                                const repo *user, kp_error *err)
{
    if (git_repository_index(out, view) == 0)
        return KP_OK;
    const char *path = kp_sprintf(ours->arena, "%sexpanded-index", git_repository_path(ours->git));
    KP_TRY(kp_file_remove(kp_sprintf(ours->arena, "%s.lock", path), err));
    KP_TRY(repo_expand_index(user, path, err));
    int code = git_index_open(out, path);
    return repo_check(code == 0 ? git_repository_set_index(view, *out) : code, err,
                      "read the checkout's index");
}

kp_status repo_snapshot(const char **out_tree, repo *ours, const repo *user, kp_error *err)
{
    if (git_repository_is_bare(user->git))
        return kp_fail(err, KP_INVALID, "a bare repository has no working tree; name the head");
    /* A second handle on the user's repository, which writes its objects to ours. */
    git_repository *view = NULL;
    git_odb *objects = NULL;
    git_index *index = NULL;
    git_oid id;
    int code = git_repository_open(&view, repo_folder(user));
    if (code == 0 && (code = git_odb_open(&objects, repo_objects_folder(ours))) == 0)
        code = git_repository_set_odb(view, objects);
    kp_status status = code == 0 ? starting_index(&index, view, ours, user, err) : KP_OK;
    if (code == 0 && status == KP_OK)
        code = git_index_add_all(index, &(git_strarray){0}, GIT_INDEX_ADD_DEFAULT, should_skip,
                                 &(snapshot){user, index});
    if (code == 0 && status == KP_OK && (code = git_index_write_tree_to(&id, index, view)) == 0)
        *out_tree = repo_id_text(ours, &id);
    if (status == KP_OK)
        status = repo_check(code, err, "read the working tree");
    git_index_free(index);
    git_repository_free(view);
    git_odb_free(objects);
    return status;
}
