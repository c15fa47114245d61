/* Reads the kernels that each suite's binaries hold on either side. */
#pragma once

#include "runner/measure/ledger.h"
#include "runner/workspace/side.h"

/* Each file is read once, and what it holds lives as long as `arena`. */
typedef struct {
    kp_arena *arena;
    const job_side *sides;
    kp_map by_path;
} inspector;

typedef struct {
    const kp_suite *written[KP_SIDES]; /* A side that lacks the suite has the other's. */
    const suite_ledger *ledger;        /* NULL unless it ran on both sides. */
    bool is_new;                       /* The base lacks it. */
} inspected_suite;

typedef struct {
    kp_kernels sides[KP_SIDES]; /* Equal copies count once. */
    /* Why some may be missing, so that a kernel which one side lacks may only have gone unread. */
    const char *trouble;
    kp_map
        holders; /* From the identity of a kernel of the head to the kp_strings of its programs. */
    size_t programs;
} suite_kernels;

/* None of the suite's processes is alive. Trouble also becomes a warning, in `arena`. */
suite_kernels inspect_suite(inspector *reader, const inspected_suite *suite, kp_warnings *warnings,
                            kp_arena *arena);
