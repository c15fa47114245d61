#include "runner/git/grafts.h"

#include "runner/git/handles.h"

typedef struct {
    git_odb *from, *to;
} transfer;

static int copy_object(const transfer *between, const git_oid *id)
{
    if (git_odb_exists(between->to, id))
        return 0;
    git_odb_object *object = NULL;
    git_oid written;
    int code = git_odb_read(&object, between->from, id);
    if (code == 0)
        code = git_odb_write(&written, between->to, git_odb_object_data(object),
                             git_odb_object_size(object), git_odb_object_type(object));
    git_odb_object_free(object);
    return code;
}

static int copy_entry(const char *folder, const git_tree_entry *entry, void *between)
{
    (void)folder;
    bool is_submodule = git_tree_entry_type(entry) == GIT_OBJECT_COMMIT;
    return is_submodule ? 0 : copy_object(between, git_tree_entry_id(entry));
}

kp_status repo_import_tree(repo *ours, const repo *from, const char *tree, kp_error *err)
{
    transfer between = {0};
    git_tree *top = NULL;
    int code = repo_lookup_tree(&top, from, tree);
    if (code == 0 && (code = git_repository_odb(&between.from, from->git)) == 0 &&
        (code = git_repository_odb(&between.to, ours->git)) == 0 &&
        (code = git_tree_walk(top, GIT_TREEWALK_PRE, copy_entry, &between)) == 0)
        code = copy_object(&between, git_tree_id(top));
    kp_status status = repo_check(code, err, "copy the tree %s", tree);
    git_odb_free(between.from);
    git_odb_free(between.to);
    git_tree_free(top);
    return status;
}

static bool has_files_at(git_index *index, kp_arena *arena, const char *path)
{
    const char *folder = kp_sprintf(arena, "%s/", path);
    for (size_t i = 0; i < git_index_entrycount(index); i++) {
        const git_index_entry *entry = git_index_get_byindex(index, i);
        const char *rest = kp_after(folder, entry->path);
        bool is_on_the_way =
            rest && *rest == '/' && (rest[1] || entry->mode != GIT_FILEMODE_COMMIT);
        if (is_on_the_way || kp_after(entry->path, folder))
            return true;
    }
    return false;
}

kp_status repo_add_submodule(const char **out_tree, repo *ours, const char *tree, const char *path,
                             const char *commit, kp_error *err)
{
    git_index *index = NULL;
    git_index_entry link = {.path = path, .mode = GIT_FILEMODE_COMMIT};
    git_oid id;
    int code = repo_index_of(&index, ours, tree);
    bool is_taken = code == 0 && has_files_at(index, ours->arena, path);
    if (code == 0 && !is_taken && (code = git_oid_fromstr(&link.id, commit)) == 0 &&
        (code = git_index_add(index, &link)) == 0 &&
        (code = git_index_write_tree_to(&id, index, ours->git)) == 0)
        *out_tree = repo_id_text(ours, &id);
    git_index_free(index);
    if (is_taken)
        return kp_fail(err, KP_FAILED, "the project has files of its own there");
    return repo_check(code, err, "make that folder") == KP_OK ? KP_OK : KP_FAILED;
}

static int add_tree(git_index *index, repo *ours, const repo_graft *graft)
{
    git_index *inner = NULL;
    int code = git_index_remove(index, graft->path, 0);
    if (code == 0)
        code = repo_index_of(&inner, ours, graft->id);
    for (size_t i = 0; code == 0 && i < git_index_entrycount(inner); i++) {
        git_index_entry entry = *git_index_get_byindex(inner, i);
        entry.path = kp_sprintf(ours->arena, "%s/%s", graft->path, entry.path);
        code = git_index_add(index, &entry);
    }
    git_index_free(inner);
    return code;
}

static int apply(git_index *index, repo *ours, const repo_graft *graft)
{
    const git_index_entry *old = git_index_get_bypath(index, graft->path, 0);
    if (!old)
        return GIT_ENOTFOUND;
    if (old->mode == GIT_FILEMODE_COMMIT)
        return add_tree(index, ours, graft);
    git_index_entry entry = {.path = graft->path, .mode = old->mode};
    int code = git_oid_fromstr(&entry.id, graft->id);
    return code < 0 ? code : git_index_add(index, &entry);
}

kp_status repo_apply_grafts(const char **out_tree, repo *ours, const char *tree,
                            const repo_grafts *grafts, kp_error *err)
{
    *out_tree = tree;
    if (grafts->count == 0)
        return KP_OK;
    git_index *index = NULL;
    git_oid id;
    int code = repo_index_of(&index, ours, tree);
    for (size_t i = 0; code == 0 && i < grafts->count; i++)
        code = apply(index, ours, &grafts->items[i]);
    if (code == 0 && (code = git_index_write_tree_to(&id, index, ours->git)) == 0)
        *out_tree = repo_id_text(ours, &id);
    git_index_free(index);
    return repo_check(code, err, "put submodules and LFS files in their places");
}
