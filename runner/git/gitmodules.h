/* A tree's submodules. The tree may be a stranger's, so its .gitmodules is read as data, and
 * nothing in it is obeyed. */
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
