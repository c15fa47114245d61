#include "runner/git/clones.h"

#include "runner/git/handles.h"
#include "runner/sandbox/child.h"

enum { TIMEOUT_MS = 30 * 60000 };

kp_status repo_run_git(const repo *user, const char *command, const char *const *argv,
                       const observer *watcher, kp_error *err)
{
    kp_properties env = child_environment(user->arena);
    kp_properties_set(&env, user->arena, "GIT_TERMINAL_PROMPT", "0");
    child_spec spec = {.command = command,
                       .argv = argv,
                       .dir = repo_folder(user),
                       .env = &env,
                       .watcher = watcher};
    child *process;
    KP_TRY(child_start(&process, user->arena, &spec, err));
    return child_wait(process, TIMEOUT_MS, err);
}

static int stop_at_first(const git_config_entry *entry, void *context)
{
    (void)entry, (void)context;
    return 1;
}

static bool is_partial(const repo *user)
{
    git_config *config = NULL;
    bool found =
        git_repository_config_snapshot(&config, user->git) == 0 &&
        git_config_foreach_match(config, "^(remote\\..*\\.promisor|extensions\\.partialclone)$",
                                 stop_at_first, NULL) == 1;
    git_config_free(config);
    return found;
}

kp_status repo_fetch_missing(const repo *user, const char *sha, const observer *watcher,
                             kp_error *err)
{
    if (!is_partial(user))
        return KP_OK;
    /* To count the lines of every file, git fetches all that it lacks in one request. */
    const char *command =
        "exec git -c gc.auto=0 -c maintenance.auto=false diff-tree -r --shortstat "
        "--no-renames \"$(git hash-object -t tree /dev/null)\" \"$1\"";
    kp_status status = repo_run_git(user, command, (const char *[]){sha, NULL}, watcher, err);
    if (!child_is_to_blame(status))
        return status;
    return kp_fail(err, KP_UNAVAILABLE,
                   "this partial clone lacks files of %.7s, and fetching them with git %s", sha,
                   kp_strdup(user->arena, err->message));
}

kp_status repo_expand_index(const repo *user, const char *path, kp_error *err)
{
    const char *own = kp_sprintf(user->arena, "%sindex", git_repository_path(user->git));
    const char *command =
        "cp -p \"$1\" \"$2\" && GIT_INDEX_FILE=$2 git -c index.sparse=false "
        "-c index.skipHash=false -c core.fsmonitor=false -c core.hooksPath=/dev/null "
        "update-index --no-split-index --force-write-index";
    kp_status status = repo_run_git(user, command, (const char *[]){own, path, NULL}, NULL, err);
    if (!child_is_to_blame(status))
        return status;
    return kp_fail(err, KP_FAILED, "libgit2 cannot read this checkout's index, and git %s",
                   kp_strdup(user->arena, err->message));
}
