/* A statement, by a harness program or kernelpace.yml, that some benchmarks launch some kernels. */
#pragma once

#include "core/base/str.h"

enum { KP_MOST_BLOCK_THREADS = 1024 };

typedef struct {
    const char *group, *benchmarks; /* One of them: a group's name, or a pattern. */
    const char *kernels;            /* A pattern on the demangled name. */
    int64_t block_size;             /* 0 if unknown. */
} kp_launch;

typedef KP_LIST(kp_launch) kp_launch_list;
