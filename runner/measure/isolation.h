/* A crash takes a tool's whole process with it. This finds the benchmark behind it by running parts
 * of the list again, so that the others are still measured. */
#pragma once

#include "runner/measure/ledger.h"

/* Of the names that one process is asked for. Linux takes 128 KB in an argument, and C++'s regular
 * expressions 100,000 states. */
enum { ISOLATION_MOST_NAME_BYTES = 40000 };
/* What a suite's `isolation_left` starts at. */
enum { ISOLATION_ALLOWANCE = 24 };

/* One side of a suite at work. What it has given is in `results`, entered into the suite. */
typedef struct {
    suite_ledger *suite;
    kp_side side;
    const tool_target *target;
    const tool_selection *selection;
    kp_arena *scratch;

    kp_results results;
    const char *crash; /* Why a process failed, if no benchmark turned out to be at fault. */
    bool hung;         /* A process ran into its time-out. */
    size_t processes;
} isolation;

/* Runs one process for `wanted`, and more if that fails. A wanted benchmark then has a result,
 * unless a process that ended well left it out. */
KP_CHECKED kp_status isolation_run(isolation *run, const kp_result *wanted, size_t count,
                                   kp_error *err);
/* The same from after a first process, which gave `given`, `status` and the message in `err`. */
KP_CHECKED kp_status isolation_resume(isolation *run, const kp_result *wanted, size_t count,
                                      kp_results *given, kp_status status, kp_error *err);
