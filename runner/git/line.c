#include "runner/git/line.h"

#include "runner/git/handles.h"

static bool descends(repo *from, const char *sha, const char *ancestor)
{
    const char *shared;
    kp_error none;
    return repo_merge_base(&shared, from, sha, ancestor, &none) == KP_OK &&
           kp_equal(shared, ancestor);
}

static const char *choose_parent(repo *from, const kp_strings *parents, const char *end)
{
    for (size_t i = 0; i < parents->count; i++)
        if (!end || i + 1 == parents->count || descends(from, parents->items[i], end))
            return parents->items[i];
    return NULL;
}

kp_status repo_line(kp_commits *out, repo *from, const char *tip, const char *end, size_t limit,
                    kp_error *err)
{
    *out = (kp_commits){0};
    bool shallow = git_repository_is_shallow(from->git) == 1;
    if (end && !descends(from, tip, end))
        return kp_fail(err, KP_INVALID, "%.7s is no ancestor of %.7s%s", end, tip,
                       descends(from, end, tip) ? "; give the older commit first"
                       : shallow                ? " in this shallow clone; git fetch --unshallow"
                                                : "");
    for (const char *sha = tip; sha && out->count < limit;) {
        kp_commit commit = {0};
        const char *tree;
        kp_status status = repo_commit(&commit, &tree, from, sha, err);
        if (status != KP_OK)
            return shallow && !end && out->count ? KP_OK : status;
        *KP_PUSH(from->arena, out) = commit;
        sha = kp_equal(sha, end) ? NULL : choose_parent(from, &commit.parents, end);
    }
    return KP_OK;
}
