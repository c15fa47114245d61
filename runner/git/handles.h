/* What the files of this folder share. */
#pragma once

#include "runner/git/repo.h"

#include <git2.h>

/* libgit2's own GIT_*_INIT macros leave fields to be zeroed. */
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

struct repo {
    git_repository *git;
    kp_arena *arena;
};

/* KP_OK if libgit2's `code` is no error; else its message, after "cannot DOING". */
KP_CHECKED KP_PRINTF(3) kp_status repo_check(int code, kp_error *err, const char *doing, ...);

const char *repo_id_text(const repo *from, const git_oid *id);
/* These give libgit2's code. The caller frees what they make. */
int repo_lookup_tree(git_tree **out, const repo *from, const char *tree);
int repo_lookup_commit(git_commit **out, const repo *from, const char *sha);
/* An index in memory that holds the tree, or nothing if that is NULL. */
int repo_index_of(git_index **out, const repo *from, const char *tree);

/* As repo_open_at, for a git folder whose working tree may be gone. */
repo *repo_open_bare_at(kp_arena *arena, const char *git_dir);
/* libgit2 reads alternates, and from 1.7 where a shallow clone ends, only when it opens one. */
KP_CHECKED kp_status repo_reopen(repo *stale, kp_error *err);
/* Whether the entry is an LFS pointer, and the user's file is what it points to. */
bool repo_is_smudged(const repo *user, const git_index_entry *entry);

const char *repo_objects_folder(const repo *from);
