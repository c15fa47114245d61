/* The file that the runner shares with the preloaded library. It lies beside that library. */
#pragma once

#include <limits.h>
#include <stdint.h>

#define TRAP_PLAN_SUFFIX ".plan"
enum { MOST_TRAPPED_FILES = 16 };

/* The processes write this, and the runner reads it. */
typedef struct {
    uint32_t set_ups; /* Those requests for which the harness had set the traps of all the files. */
    uint32_t hits;
    uint32_t last_hit;   /* An index of `addresses`. */
    uint32_t is_lasting; /* A hit came before the first set-up, or in another process. */
} trap_tally;

typedef struct {
    char path[PATH_MAX];
    uint32_t first, end; /* Its part of `addresses`. */
} trapped_file;

typedef struct {
    trap_tally tally;
    int32_t socket_fd;
    uint32_t file_count, address_count;
    trapped_file files[MOST_TRAPPED_FILES];
    uint64_t addresses[]; /* Of changed functions, from where their file is loaded. */
} trap_plan;
