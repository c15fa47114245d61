/* Ancestors and merge bases, in shallow clones too. */
#include "core/base/map.h"
#include "runner/git/handles.h"

bool repo_ancestry(kp_commits *out, repo *from, const char *tip, size_t limit)
{
    /* libgit2's own walk stops with an error at a shallow clone's first missing parent. */
    kp_arena *arena = from->arena;
    kp_map seen = {0};
    kp_strings queue = {0};
    for (size_t i = 0; i < out->count; i++)
        kp_map_put(&seen, arena, out->items[i].sha, out);
    *KP_PUSH(arena, &queue) = tip;
    bool whole = true;
    for (size_t i = 0; i < queue.count; i++) {
        kp_commit commit;
        const char *tree;
        kp_error missing;
        if (kp_map_get(&seen, queue.items[i]))
            continue;
        kp_map_put(&seen, arena, queue.items[i], out);
        if (out->count >= limit ||
            repo_commit(&commit, &tree, from, queue.items[i], &missing) != KP_OK) {
            whole = false;
            continue;
        }
        *KP_PUSH(arena, out) = commit;
        for (size_t j = 0; j < commit.parents.count; j++)
            *KP_PUSH(arena, &queue) = commit.parents.items[j];
    }
    return whole;
}

/* libgit2 gives up at the first parent that a shallow clone lacks, though the answer may be nearer.
 * This is a commit that both have, and that is the parent of no other such; else NULL. */
static const char *shallow_merge_base(repo *from, const char *a, const char *b)
{
    enum { MOST_COMMITS = 100000 };
    kp_commits of_a = {0}, of_b = {0};
    repo_ancestry(&of_a, from, a, MOST_COMMITS);
    repo_ancestry(&of_b, from, b, MOST_COMMITS);
    kp_map shared = {0}, superseded = {0};
    for (size_t i = 0; i < of_a.count; i++)
        kp_map_put(&shared, from->arena, of_a.items[i].sha, from);
    for (size_t i = 0; i < of_b.count; i++) {
        const kp_commit *commit = &of_b.items[i];
        for (size_t j = 0; kp_map_get(&shared, commit->sha) && j < commit->parents.count; j++)
            kp_map_put(&superseded, from->arena, commit->parents.items[j], from);
    }
    for (size_t i = 0; i < of_b.count; i++)
        if (kp_map_get(&shared, of_b.items[i].sha) && !kp_map_get(&superseded, of_b.items[i].sha))
            return of_b.items[i].sha;
    return NULL;
}

kp_status repo_merge_base(const char **out, repo *from, const char *a, const char *b, kp_error *err)
{
    git_oid first, second, base;
    KP_TRY(repo_check(git_oid_fromstr(&first, a), err, "read %s", a));
    KP_TRY(repo_check(git_oid_fromstr(&second, b), err, "read %s", b));
    if (git_repository_is_shallow(from->git) == 1) {
        *out = shallow_merge_base(from, a, b);
        return *out ? KP_OK
                    : kp_fail(err, KP_FAILED,
                              "a shallow clone does not show where %.7s and %.7s parted; run git "
                              "fetch --unshallow, or give --exact",
                              a, b);
    }
    int code = git_oid_equal(&first, &second) ? git_oid_cpy(&base, &first)
                                              : git_merge_base(&base, from->git, &first, &second);
    if (code == GIT_ENOTFOUND)
        return kp_fail(err, KP_NOT_FOUND, "%.7s and %.7s share no history", a, b);
    KP_TRY(repo_check(code, err, "find the merge base of %.7s and %.7s", a, b));
    *out = repo_id_text(from, &base);
    return KP_OK;
}
