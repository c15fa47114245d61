/* Reads the kernels that each suite's binaries hold on either side. */
#pragma once

#include "core/model/kernel.h"
#include "runner/measure/scheduler.h"

/* Each file is read once, and what it holds lives as long as `arena`. */
typedef struct {
    kp_arena *arena;
    kp_map by_path;
} inspector;

typedef struct {
    kp_kernels sides[KP_SIDES];
    bool whole; /* Else a kernel that one side lacks may only have gone unread. */
} suite_kernels;

/* The suite is on both sides, and none of its processes is alive. Trouble becomes a warning, which
 * is allocated in `arena`. */
suite_kernels inspect_suite(inspector *reader, const suite_ledger *suite, kp_warnings *warnings,
                            kp_arena *arena);
