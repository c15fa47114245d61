#include "runner/git/handles.h"

static kp_status fetch_refspecs(repo *ours, const char *url, const kp_strings *refspecs, bool prune,
                                kp_error *err)
{
    git_remote *remote = NULL;
    git_fetch_options options = GIT_FETCH_OPTIONS_INIT;
    options.download_tags = GIT_REMOTE_DOWNLOAD_TAGS_NONE;
    options.update_fetchhead = false;
    options.proxy_opts.type = GIT_PROXY_AUTO;
    git_strarray specs = {(char **)refspecs->items, refspecs->count};
    int code = git_remote_create_anonymous(&remote, ours->git, url);
    if (code == 0)
        code = git_remote_download(remote, &specs, &options);
    /* Pruning comes first, or a deleted branch "a" would stand in the way of a new "a/b". */
    if (code == 0 && prune)
        code = git_remote_prune(remote, NULL);
    if (code == 0)
        code = git_remote_update_tips(remote, NULL, false, options.download_tags, NULL);
    kp_status status = repo_check(code, err, "fetch %s", url);
    git_remote_free(remote);
    return status;
}

kp_status repo_fetch(repo *ours, const char *url, const kp_strings *wanted, kp_error *err)
{
    kp_arena *arena = ours->arena;
    kp_strings refs = {0};
    *KP_PUSH(arena, &refs) = "+refs/heads/*:refs/heads/*";
    *KP_PUSH(arena, &refs) = "+refs/tags/*:refs/tags/*";
    for (size_t i = 0; i < wanted->count; i++)
        if (!kp_is_sha(wanted->items[i]))
            *KP_PUSH(arena, &refs) =
                kp_sprintf(arena, "+%s:%s", wanted->items[i], wanted->items[i]);
    KP_TRY(fetch_refspecs(ours, url, &refs, true, err));

    /* Only some servers give a commit by its id. What did not arrive is the caller's to report. */
    for (size_t i = 0; i < wanted->count; i++) {
        repo_revision found;
        kp_error ignored;
        const char *sha = wanted->items[i];
        if (!kp_is_sha(sha) || repo_resolve(&found, ours, sha, &ignored) == KP_OK)
            continue;
        kp_status refused = fetch_refspecs(ours, url, &(kp_strings){&sha, 1, 1}, false, &ignored);
        (void)refused;
    }
    return KP_OK;
}
