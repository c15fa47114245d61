/* Lists of what a user's repository holds. */
#include "runner/git/handles.h"

kp_strings repo_refs_at(repo *from, const char *prefix, const char *sha)
{
    kp_strings names = {0};
    git_reference_iterator *refs = NULL;
    if (git_reference_iterator_glob_new(&refs, from->git, kp_sprintf(from->arena, "%s*", prefix)))
        return names;
    for (git_reference *ref; git_reference_next(&ref, refs) == 0; git_reference_free(ref)) {
        git_object *commit = NULL;
        if (git_reference_type(ref) == GIT_REFERENCE_DIRECT &&
            git_reference_peel(&commit, ref, GIT_OBJECT_COMMIT) == 0 &&
            (!sha || kp_equal(git_oid_tostr_s(git_object_id(commit)), sha)))
            *KP_PUSH(from->arena, &names) =
                kp_strdup(from->arena, kp_after(git_reference_name(ref), prefix));
        git_object_free(commit);
    }
    git_reference_iterator_free(refs);
    return names;
}

static kp_status list_by_status(kp_strings *out, repo *user, unsigned flags, unsigned unwanted,
                                kp_error *err)
{
    git_status_options options = GIT_STATUS_OPTIONS_INIT;
    options.flags =
        flags | GIT_STATUS_OPT_EXCLUDE_SUBMODULES | GIT_STATUS_OPT_SORT_CASE_SENSITIVELY;
    git_status_list *list = NULL;
    KP_TRY(
        repo_check(git_status_list_new(&list, user->git, &options), err, "read the working tree"));
    *out = (kp_strings){0};
    for (size_t i = 0; i < git_status_list_entrycount(list); i++) {
        const git_status_entry *entry = git_status_byindex(list, i);
        const git_diff_delta *delta =
            entry->index_to_workdir ? entry->index_to_workdir : entry->head_to_index;
        if (!(entry->status & unwanted))
            *KP_PUSH(user->arena, out) = kp_strdup(user->arena, delta->new_file.path);
    }
    git_status_list_free(list);
    return KP_OK;
}

kp_status repo_list_files(kp_strings *out, repo *user, kp_error *err)
{
    return list_by_status(out, user,
                          GIT_STATUS_OPT_INCLUDE_UNMODIFIED | GIT_STATUS_OPT_INCLUDE_UNTRACKED |
                              GIT_STATUS_OPT_RECURSE_UNTRACKED_DIRS,
                          GIT_STATUS_WT_DELETED | GIT_STATUS_INDEX_DELETED, err);
}

kp_status repo_list_changes(kp_strings *out, repo *user, kp_error *err)
{
    return list_by_status(out, user, 0, 0, err);
}

bool repo_ignores(repo *user, const char *path)
{
    unsigned status = 0;
    return git_status_file(&status, user->git, path) == 0 && status & GIT_STATUS_IGNORED;
}
