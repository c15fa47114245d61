/* What a tree only points to: submodules and LFS files. A tree may be a stranger's, so these read
 * its .gitmodules and .gitattributes as data, and obey nothing in them. */
#pragma once

#include "runner/git/repo.h"

typedef struct {
    const char *path, *commit;
    const char *name, *url; /* NULL if .gitmodules does not say. */
    bool inactive;          /* It has "update = none", for which git leaves it empty too. */
} repo_submodule;
typedef KP_LIST(repo_submodule) repo_submodules;

KP_CHECKED kp_status repo_list_submodules(repo_submodules *out, repo *from, const char *tree,
                                          kp_error *err);
/* The user's clone of a submodule, or NULL. `*checked_out` says whether it is at its path now. */
repo *repo_open_submodule(bool *checked_out, const repo *user, const repo_submodule *submodule);
/* A value of its git configuration, or NULL. */
const char *repo_setting(const repo *from, const char *name);
/* The URL of "origin", else of its first remote, else NULL. */
const char *repo_origin(const repo *user);
/* Copies the objects of the tree that `ours` lacks. */
KP_CHECKED kp_status repo_import_tree(repo *ours, const repo *from, const char *tree,
                                      kp_error *err);

typedef struct {
    const char *path;
    const char *sha256;
    int64_t size_bytes;
} repo_pointer;
typedef KP_LIST(repo_pointer) repo_pointers;

/* The files that have the attribute filter=lfs, and hold a pointer. */
KP_CHECKED kp_status repo_list_pointers(repo_pointers *out, repo *ours, const char *tree,
                                        kp_error *err);
/* The blob that repo_import_lfs has made for the pointer, or NULL. */
const char *repo_find_lfs(repo *ours, const repo_pointer *pointer);
/* Makes that blob from the LFS store of `holder`, or its working tree. KP_NOT_FOUND if neither has
 * a file of the right size and hash. */
KP_CHECKED kp_status repo_import_lfs(repo *ours, const repo *holder, const repo_pointer *pointer,
                                     kp_error *err);
/* A commit with nothing but these pointers, for git lfs fetch. */
KP_CHECKED kp_status repo_commit_pointers(const char **out_sha, repo *ours,
                                          const repo_pointers *pointers, kp_error *err);

typedef struct {
    const char *path;
    const char *id; /* A tree for a submodule's path, and a blob for a file's. */
} repo_graft;
typedef KP_LIST(repo_graft) repo_grafts;

/* `tree`, with each graft in the place of what is at its path. */
KP_CHECKED kp_status repo_apply_grafts(const char **out_tree, repo *ours, const char *tree,
                                       const repo_grafts *grafts, kp_error *err);
