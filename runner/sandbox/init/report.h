/* What the runner and a sandbox's first process say to each other.
 *
 * Its arguments are CORE MEMORY_BYTES PROCESSES FILE_BYTES PROGRAM [ARGUMENT...], where a CORE of
 * -1 is any. It ends everything when the runner hangs up on INIT_CONTROL_FD, and writes its report
 * there once no other process is left. */
#pragma once

#include <stdint.h>

enum { INIT_CONTROL_FD = 4 };

/* The command's variables travel under this prefix. Otherwise a repository's LD_PRELOAD would act
 * on bwrap, outside the sandbox; and as arguments, every user could read them. */
#define INIT_VARIABLE_PREFIX "SANDBOXED_"

typedef enum {
    LIMIT_NONE,
    LIMIT_MEMORY,
    LIMIT_PROCESSES,
    LIMIT_UNWATCHABLE, /* What the processes use could not be read. */
    LIMIT_OUTPUT,
    LIMIT_DISK,
} sandbox_limit;

typedef struct {
    int32_t wait_status, passed_limit;
    int64_t duration_ns;
} init_report;
