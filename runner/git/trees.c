#include "runner/git/handles.h"

#include <string.h>

int repo_index_of(git_index **out, const repo *from, const char *tree)
{
    git_tree *found = NULL;
    int code = git_index_new(out);
    if (code == 0 && tree && (code = repo_lookup_tree(&found, from, tree)) == 0)
        code = git_index_read_tree(*out, found);
    git_tree_free(found);
    return code;
}

kp_status repo_read_file(kp_str *out, repo *from, const char *tree, const char *path,
                         size_t limit_bytes, kp_error *err)
{
    git_object *object = NULL;
    int code =
        git_revparse_single(&object, from->git, kp_sprintf(from->arena, "%s:%s", tree, path));
    if (code == GIT_ENOTFOUND)
        return kp_fail(err, KP_NOT_FOUND, "there is no %s", path);
    KP_TRY(repo_check(code, err, "read %s", path));

    const git_blob *blob = git_object_type(object) == GIT_OBJECT_BLOB ? (git_blob *)object : NULL;
    kp_status status = KP_OK;
    if (blob && git_blob_rawsize(blob) <= limit_bytes) {
        out->size = git_blob_rawsize(blob);
        out->data = kp_str_copy(from->arena, (kp_str){git_blob_rawcontent(blob), out->size});
    } else {
        status =
            kp_fail(err, KP_INVALID, "%s must be a file of at most %zu bytes", path, limit_bytes);
    }
    git_object_free(object);
    return status;
}

kp_status repo_changed_paths(kp_strings *out, repo *ours, const char *tree, const char *other,
                             kp_error *err)
{
    git_tree *trees[2] = {0};
    git_diff *diff = NULL;
    int code = repo_lookup_tree(&trees[0], ours, tree);
    if (code == 0 && (code = repo_lookup_tree(&trees[1], ours, other)) == 0)
        code = git_diff_tree_to_tree(&diff, ours->git, trees[0], trees[1], NULL);
    *out = (kp_strings){0};
    for (size_t i = 0; code == 0 && i < git_diff_num_deltas(diff); i++)
        *KP_PUSH(ours->arena, out) =
            kp_strdup(ours->arena, git_diff_get_delta(diff, i)->new_file.path);
    git_diff_free(diff);
    git_tree_free(trees[0]);
    git_tree_free(trees[1]);
    return repo_check(code, err, "compare the two trees");
}

static bool is_within(const char *path, const kp_strings *roots)
{
    for (size_t i = 0; i < roots->count; i++) {
        const char *rest = kp_after(path, roots->items[i]);
        if (rest && (*rest == '\0' || *rest == '/'))
            return true;
    }
    return false;
}

/* Copies the entries of `tree` that are, or are not, within `paths`. */
static int copy_entries(git_index *into, repo *ours, const char *tree, const kp_strings *paths,
                        bool within)
{
    git_index *source = NULL;
    int code = repo_index_of(&source, ours, tree);
    for (size_t i = 0; code == 0 && i < git_index_entrycount(source); i++) {
        const git_index_entry *entry = git_index_get_byindex(source, i);
        if (is_within(entry->path, paths) == within)
            code = git_index_add(into, entry);
    }
    git_index_free(source);
    return code;
}

kp_status repo_overlay(const char **out_tree, repo *ours, const char *tree, const char *donor,
                       const kp_strings *paths, kp_error *err)
{
    git_index *index = NULL;
    git_oid id;
    int code = git_index_new(&index);
    if (code == 0)
        code = copy_entries(index, ours, tree, paths, false);
    if (code == 0)
        code = copy_entries(index, ours, donor, paths, true);
    if (code == 0 && (code = git_index_write_tree_to(&id, index, ours->git)) == 0)
        *out_tree = repo_id_text(ours, &id);
    git_index_free(index);
    return repo_check(code, err, "lay the overlay on the base");
}

static int write_tree(git_tree **out, repo *ours, const git_commit *parent,
                      const repo_change *change)
{
    git_index *index = NULL;
    git_oid id;
    int code =
        repo_index_of(&index, ours, parent ? repo_id_text(ours, git_commit_tree_id(parent)) : NULL);
    for (size_t i = 0; code == 0 && i < change->files.count; i++) {
        const repo_file *file = &change->files.items[i];
        git_index_entry entry = {.path = file->path, .mode = GIT_FILEMODE_BLOB};
        code = git_blob_create_from_buffer(&entry.id, ours->git, file->contents.data,
                                           file->contents.size);
        if (code == 0)
            code = git_index_add(index, &entry);
    }
    if (code == 0 && (code = git_index_write_tree_to(&id, index, ours->git)) == 0)
        code = git_tree_lookup(out, ours->git, &id);
    git_index_free(index);
    return code;
}

kp_status repo_add_commit(const char **out_sha, repo *ours, const repo_change *change,
                          kp_error *err)
{
    git_commit *parent = NULL;
    git_tree *tree = NULL;
    git_signature *author = NULL;
    git_oid id;
    int code = change->parent ? repo_lookup_commit(&parent, ours, change->parent) : 0;
    if (code == 0)
        code = write_tree(&tree, ours, parent, change);
    if (code == 0)
        code = git_signature_now(&author, "kernelpace", "kernelpace@localhost");
    if (code == 0)
        code = git_commit_create_v(&id, ours->git, NULL, author, author, NULL, change->message,
                                   tree, parent ? 1 : 0, parent);
    git_signature_free(author);
    git_tree_free(tree);
    git_commit_free(parent);
    KP_TRY(repo_check(code, err, "commit to %s", change->ref));
    *out_sha = repo_id_text(ours, &id);
    return repo_set_ref(ours, change->ref, *out_sha, err);
}

kp_status repo_set_ref(repo *ours, const char *ref, const char *sha, kp_error *err)
{
    git_oid id;
    git_reference *made = NULL;
    int code = git_oid_fromstr(&id, sha);
    if (code == 0)
        code = git_reference_create(&made, ours->git, ref, &id, true, NULL);
    git_reference_free(made);
    return repo_check(code, err, "set %s", ref);
}
