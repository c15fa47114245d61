#include "runner/git/deepen.h"

#include "core/base/map.h"
#include "runner/git/clones.h"
#include "runner/git/handles.h"
#include "runner/sandbox/child.h"

enum { WANTED_ANCESTORS = 200, MOST_COMMITS = 100000 };
/* To git, the last is the whole history. */
static const int depths[] = {256, 4096, INT32_MAX};

static bool is_shallow(const repo *user)
{
    return git_repository_is_shallow(user->git) == 1;
}

/* `other` may be NULL. */
static kp_status fetch(repo *user, int depth, const char *wanted, const char *other,
                       const observer *watcher, kp_error *err)
{
    const char *command = "exec git -c gc.auto=0 -c maintenance.auto=false fetch --quiet --no-tags "
                          "--no-recurse-submodules \"$@\"";
    const char *argv[] = {
        kp_sprintf(user->arena, "--depth=%d", depth), "--", "origin", wanted, other, NULL};
    observer_note(watcher, "fetching history that the clone lacks");
    /* A depth would make a whole clone shallow. */
    kp_status status = repo_run_git(user, command, argv + !is_shallow(user), watcher, err);
    if (status == KP_OK)
        return repo_reopen(user, err);
    if (!child_is_to_blame(status))
        return status;
    return kp_fail(err, KP_UNAVAILABLE,
                   "the clone lacks history, so check out all of it or let git fetch from origin; "
                   "fetching %s %s",
                   wanted, kp_strdup(user->arena, err->message));
}

static bool has_commit(repo *user, const char *sha)
{
    git_commit *commit = NULL;
    bool found = repo_lookup_commit(&commit, user, sha) == 0;
    git_commit_free(commit);
    return found;
}

kp_status deepen_commit(repo *user, const char *sha, const observer *watcher, kp_error *err)
{
    kp_commits known = {0};
    if (repo_ancestry(&known, user, sha, WANTED_ANCESTORS) || known.count == WANTED_ANCESTORS)
        return KP_OK;
    kp_status status = fetch(user, depths[0], sha, NULL, watcher, err);
    if (status != KP_UNAVAILABLE || known.count == 0)
        return status;
    observer_note(watcher, "going on with the history that there is, since %s", err->message);
    return KP_OK;
}

static kp_map by_id(kp_arena *arena, const kp_commits *commits)
{
    kp_map map = {0};
    for (size_t i = 0; i < commits->count; i++)
        kp_map_put(&map, arena, commits->items[i].sha, &commits->items[i]);
    return map;
}

kp_status deepen_to_ancestor(bool *out_is_ancestor, repo *user, const char *sha, const char *older,
                             const observer *watcher, kp_error *err)
{
    for (size_t step = 0;; step++) {
        kp_commits known = {0};
        bool whole = repo_ancestry(&known, user, sha, MOST_COMMITS);
        kp_map ancestors = by_id(user->arena, &known);
        *out_is_ancestor = kp_map_get(&ancestors, older);
        if (*out_is_ancestor || whole || step == KP_COUNT(depths) || !is_shallow(user))
            return KP_OK;
        KP_TRY(fetch(user, depths[step], sha, NULL, watcher, err));
    }
}

/* Whether each commit that only this side has is there with all its parents. */
static bool has_own_part(kp_arena *arena, const kp_commits *side, const kp_commits *other)
{
    kp_map ours = by_id(arena, side), theirs = by_id(arena, other);
    for (size_t i = 0; i < side->count; i++) {
        const kp_commit *commit = &side->items[i];
        for (size_t j = 0; !kp_map_get(&theirs, commit->sha) && j < commit->parents.count; j++)
            if (!kp_map_get(&ours, commit->parents.items[j]))
                return false;
    }
    return true;
}

static bool shows_merge_base(repo *user, const char *a, const char *b)
{
    kp_commits of_a = {0}, of_b = {0};
    repo_ancestry(&of_a, user, a, MOST_COMMITS);
    repo_ancestry(&of_b, user, b, MOST_COMMITS);
    return has_own_part(user->arena, &of_a, &of_b) && has_own_part(user->arena, &of_b, &of_a);
}

kp_status deepen_to_merge_base(const char **out, repo *user, const char *a, const char *b,
                               const observer *watcher, kp_error *err)
{
    KP_TRY(deepen_commit(user, a, watcher, err));
    KP_TRY(deepen_commit(user, b, watcher, err));
    for (size_t i = 0; i < KP_COUNT(depths) && is_shallow(user) && !shows_merge_base(user, a, b);
         i++)
        KP_TRY(fetch(user, depths[i], a, b, watcher, err));
    return repo_merge_base(out, user, a, b, err);
}

kp_status deepen_branch(const char **out_sha, repo *user, const char *branch,
                        const observer *watcher, kp_error *err)
{
    const char *ref = kp_sprintf(user->arena, "refs/remotes/origin/%s", branch);
    int is_valid = 0;
    if (git_reference_name_is_valid(&is_valid, ref) != 0 || !is_valid)
        return kp_fail(err, KP_NOT_FOUND, "the repository has no commit, branch or tag \"%s\"",
                       branch);
    repo_revision tip;
    if (!repo_setting(user, "remote.origin.url"))
        ref = kp_sprintf(user->arena, "refs/heads/%s", branch);
    else if (is_shallow(user) || repo_resolve(&tip, user, ref, err) != KP_OK)
        KP_TRY(fetch(user, depths[0], kp_sprintf(user->arena, "+refs/heads/%s:%s", branch, ref),
                     NULL, watcher, err));
    KP_TRY(repo_resolve(&tip, user, ref, err));
    *out_sha = tip.sha;
    return KP_OK;
}

kp_status deepen_revision(repo_revision *out, repo *user, const char *name, const observer *watcher,
                          kp_error *err)
{
    if (kp_is_sha(name) && !has_commit(user, name))
        KP_TRY(deepen_commit(user, name, watcher, err));
    kp_status status = repo_resolve(out, user, name, err);
    if (status == KP_NOT_FOUND && repo_setting(user, "remote.origin.url")) {
        out->branch = kp_after(name, "origin/") ? kp_after(name, "origin/") : name;
        return deepen_branch(&out->sha, user, out->branch, watcher, err);
    }
    if (status == KP_OK && out->branch && kp_after(out->branch, "origin/"))
        out->branch = kp_after(out->branch, "origin/");
    return status;
}
