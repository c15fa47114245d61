/* What the files of this folder share about a sandbox's mounts. */
#pragma once

#include "runner/sandbox/sandbox.h"

#define VIEW_INIT SANDBOX_TOP "/init"

/* `outside` has no link in it, unless it is one for MOUNT_LINK. It is NULL for what is hidden. */
void view_add(sandbox *box, kp_arena *arena, sandbox_mount_kind kind, const char *outside,
              const char *inside);
/* Our path for one of the sandbox's, following no link. NULL if nothing of ours is there. */
const char *view_outside(kp_arena *arena, const sandbox *box, const char *path);

/* Each gives NULL if there is none. The first gives "" for the folder itself, or else "/REST". */
const char *view_below(const char *path, const char *folder);
const char *view_real_path(kp_arena *arena, const char *path);
const char *view_link_target(kp_arena *arena, const char *path);
