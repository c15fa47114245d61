#include "runner/git/reach.h"

#include "core/base/map.h"
#include "runner/git/handles.h"

#include <string.h>

enum { MOST_DEPTH = 256, LEAST_ENTRY_BYTES = 4096 };

typedef struct {
    kp_arena *arena;
    KP_LIST(git_oid) ids;
} tips;

static int add_tip(git_reference *ref, void *context)
{
    tips *found = context;
    git_object *commit = NULL;
    if ((git_reference_is_branch(ref) || git_reference_is_tag(ref)) &&
        git_reference_peel(&commit, ref, GIT_OBJECT_COMMIT) == 0)
        *KP_PUSH(found->arena, &found->ids) = *git_object_id(commit);
    git_object_free(commit);
    git_reference_free(ref);
    return 0;
}

bool repo_reaches(repo *from, const char *sha)
{
    tips found = {.arena = from->arena};
    git_oid id;
    return git_oid_fromstr(&id, sha) == 0 &&
           git_reference_foreach(from->git, add_tip, &found) == 0 &&
           git_graph_reachable_from_any(from->git, &id, found.ids.items, found.ids.count) == 1;
}

typedef struct {
    git_repository *git;
    git_odb *objects;
    kp_arena arena;
    kp_map
        sizes; /* By a tree's id: a few trees that repeat each other can hold billions of files. */
    double most_bytes;
} vetting;

static kp_status vet(double *bytes, vetting *v, const git_oid *id, int depth, kp_error *err);

static kp_status vet_entries(double *bytes, vetting *v, const git_tree *tree, int depth,
                             kp_error *err)
{
    kp_map names = {0};
    for (size_t i = 0; i < git_tree_entrycount(tree); i++) {
        const git_tree_entry *entry = git_tree_entry_byindex(tree, i);
        const char *name = git_tree_entry_name(entry);
        if (strchr(name, '/') || kp_map_get(&names, name))
            return kp_fail(err, KP_FAILED, "its tree is malformed at \"%s\"", name);
        kp_map_put(&names, &v->arena, name, v);
        size_t size = 0;
        git_object_t type = git_tree_entry_type(entry);
        if (type == GIT_OBJECT_TREE)
            KP_TRY(vet(bytes, v, git_tree_entry_id(entry), depth + 1, err));
        else if (type == GIT_OBJECT_BLOB)
            KP_TRY(
                repo_check(git_odb_read_header(&size, &type, v->objects, git_tree_entry_id(entry)),
                           err, "read %s", name));
        *bytes += size > LEAST_ENTRY_BYTES ? (double)size : LEAST_ENTRY_BYTES;
        if (*bytes > v->most_bytes)
            return kp_fail(err, KP_FAILED, "its files are over the runner's --disk-limit");
    }
    return KP_OK;
}

/* Adds the tree's size to `*bytes`. */
static kp_status vet(double *bytes, vetting *v, const git_oid *id, int depth, kp_error *err)
{
    if (depth > MOST_DEPTH)
        return kp_fail(err, KP_FAILED, "its folders are over %d deep", MOST_DEPTH);
    const char *key = kp_strdup(&v->arena, git_oid_tostr_s(id));
    double *own = kp_map_get(&v->sizes, key);
    if (!own) {
        git_tree *tree = NULL;
        KP_TRY(repo_check(git_tree_lookup(&tree, v->git, id), err, "read the tree %s", key));
        own = KP_NEW(&v->arena, double, 1);
        kp_status status = vet_entries(own, v, tree, depth, err);
        git_tree_free(tree);
        KP_TRY(status);
        kp_map_put(&v->sizes, &v->arena, key, own);
    }
    *bytes += *own;
    return KP_OK;
}

kp_status repo_vet_tree(repo *from, const char *tree, int64_t most_bytes, kp_error *err)
{
    vetting v = {.git = from->git, .most_bytes = (double)most_bytes};
    git_oid id;
    double bytes = 0;
    KP_TRY(repo_check(git_oid_fromstr(&id, tree), err, "read %s", tree));
    KP_TRY(repo_check(git_repository_odb(&v.objects, from->git), err, "open the objects"));
    kp_status status = vet(&bytes, &v, &id, 0, err);
    git_odb_free(v.objects);
    kp_arena_free(&v.arena);
    return status;
}
