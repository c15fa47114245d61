/* One line of descent through a history with merges. */
#pragma once

#include "runner/git/repo.h"

/* Up to `limit` commits, newest first: `tip`, its first parent, and so on, to a root or to the edge
 * of a shallow clone. If `end` is given they end with it, and a merge whose first parent does not
 * descend from it is left by the parent that does. KP_INVALID if `end` is no ancestor of `tip`. */
KP_CHECKED kp_status repo_line(kp_commits *out, repo *from, const char *tip, const char *end,
                               size_t limit, kp_error *err);
