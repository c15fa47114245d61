/* A file that grows beside its place, and gets the user's name for it only once it is whole. */
#pragma once

#include "core/base/str.h"

#include <stdio.h>

typedef struct {
    char *path;
    FILE *file;
} draft;

/* Only its owner can read it. Unless it has been renamed, it is deleted with `arena`. */
KP_CHECKED kp_status draft_start(draft **out, kp_arena *arena, const char *target, kp_error *err);

/* Has all that was written on disk. */
KP_CHECKED kp_status draft_flush(draft *self, kp_error *err);
