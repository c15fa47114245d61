/* Recorded timings of both sides, as CSV: schedule, report, round, side, process, benchmark, and
 * the samples in ns, separated by spaces. A report has 32 rounds, and a row has 6 samples. */
#pragma once

#include "core/base/error.h"
#include "core/stats/paired.h"

#include <stdio.h>

enum { TRACE_BENCHMARKS = 12 };

typedef struct {
    kp_pairs pairs[TRACE_BENCHMARKS]; /* Of all reports, in order. */
    size_t reports, pairs_per_report;
} trace;

/* An alternating pair is one round, and a live pair is two rounds of two visits each. */
KP_CHECKED kp_status trace_read(trace *out, kp_arena *arena, FILE *from, bool live, kp_error *err);
