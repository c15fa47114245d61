/* Makes the demo's git repository from the history and the files that the executable carries. */
#pragma once

#include "core/base/str.h"

#define DEMO_PULL_BRANCH "blur-and-variance"

typedef struct {
    const char *path;
    const char *main_tip, *pull_head;
} demo_repository;

/* A bare repository with the branch main, and the pull request where GitHub would keep number 1. */
KP_CHECKED kp_status demo_repository_make(demo_repository *out, kp_arena *arena, const char *path,
                                          kp_error *err);
