/* Fetching into bare repositories of ours, which the caller has to itself. Each fetch is a child
 * process with a deadline, outside any sandbox, and never prompts. */
#pragma once

#include "runner/git/credentials.h"
#include "runner/observer.h"

/* The hidden command with which this executable runs repo_fetch: DIR URL WANTED... */
#define REMOTE_FETCH_COMMAND "internal-fetch"

typedef struct {
    kp_arena *arena;
    address place;
    const credentials *known;
    const observer *watcher;
} remote;

/* As repo_fetch: that `wanted` has arrived is for the caller to check. */
KP_CHECKED kp_status remote_mirror(const remote *from, const char *git_dir,
                                   const kp_strings *wanted, kp_error *err);
/* The same for one commit, without its history where the server allows that. */
KP_CHECKED kp_status remote_fetch_commit(const remote *from, const char *git_dir, const char *sha,
                                         kp_error *err);
/* Downloads to `git_dir`/lfs the objects that the commit's pointers name. */
KP_CHECKED kp_status remote_fetch_lfs(const remote *from, const char *git_dir, const char *sha,
                                      kp_error *err);
