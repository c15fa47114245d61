/* What a repository's own branches and trees hold, for deciding what to trust. */
#pragma once

#include "runner/git/repo.h"

/* Whether a branch or a tag leads to the commit. False if that cannot be told. */
bool repo_reaches(repo *from, const char *sha);

/* Whether a checkout of the tree is safe: no folder has a name twice or one with a slash, either of
 * which can put a file behind a link, and the files take at most `most_bytes`. KP_FAILED if not. */
KP_CHECKED kp_status repo_vet_tree(repo *from, const char *tree, int64_t most_bytes, kp_error *err);
