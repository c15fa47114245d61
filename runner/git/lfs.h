/* A tree's LFS files. The tree may be a stranger's, so its .gitattributes is read as data, and
 * nothing in it is obeyed. */
#pragma once

#include "runner/git/repo.h"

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
