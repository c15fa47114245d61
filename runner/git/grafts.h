/* Puts submodules and LFS files into a tree, in place of what points to them. */
#pragma once

#include "runner/git/repo.h"

/* Copies the objects of the tree that `ours` lacks. */
KP_CHECKED kp_status repo_import_tree(repo *ours, const repo *from, const char *tree,
                                      kp_error *err);

/* `tree`, with a submodule at `path`. KP_FAILED if the tree has files there. */
KP_CHECKED kp_status repo_add_submodule(const char **out_tree, repo *ours, const char *tree,
                                        const char *path, const char *commit, kp_error *err);

typedef struct {
    const char *path;
    const char *id; /* A tree for a submodule's path, and a blob for a file's. */
} repo_graft;
typedef KP_LIST(repo_graft) repo_grafts;

/* `tree`, with each graft in the place of what is at its path. */
KP_CHECKED kp_status repo_apply_grafts(const char **out_tree, repo *ours, const char *tree,
                                       const repo_grafts *grafts, kp_error *err);
