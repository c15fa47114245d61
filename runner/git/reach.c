#include "runner/git/reach.h"

#include "runner/git/handles.h"

#include <string.h>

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

repo_path_use repo_path_in_tree(repo *from, const char *tree, const char *path)
{
    git_tree *root = NULL;
    if (repo_lookup_tree(&root, from, tree) != 0)
        return REPO_PATH_TRACKED;
    repo_path_use use = REPO_PATH_TRACKED;
    char *start = kp_strdup(from->arena, path);
    for (char *slash = start; slash && use == REPO_PATH_TRACKED;) {
        if ((slash = strchr(slash + 1, '/')))
            *slash = '\0';
        git_tree_entry *entry = NULL;
        int code = git_tree_entry_bypath(&entry, root, start);
        if (code == GIT_ENOTFOUND)
            use = REPO_PATH_FREE;
        else if (code == 0 && git_tree_entry_type(entry) == GIT_OBJECT_COMMIT)
            use = REPO_PATH_IN_SUBMODULE;
        git_tree_entry_free(entry);
        if (slash)
            *slash = '/';
    }
    git_tree_free(root);
    return use;
}
