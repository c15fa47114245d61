/* Finds the commit that changed a benchmark, by a paired job for each step. */
#pragma once

#include "runner/history/bisect_search.h"
#include "runner/job/job.h"

typedef struct {
    kp_commits line; /* From the good commit to the bad one. */
    kp_benchmark_id id;
    const char *unit;
    bisect_outcome outcome;
    const char *summary; /* One line. */
} bisection;

/* The spec's base is the good commit, and its head the bad one. It is an error if those two cannot
 * be compared: KP_INVALID if the benchmark's name fits none of theirs, or several. */
KP_CHECKED kp_status bisect_run(bisection *out, kp_arena *arena, const job_request *request,
                                kp_error *err);

const char *bisect_summary(kp_arena *arena, const bisection *found);
void bisect_write(kp_writer *writer, const bisection *found);
/* For a terminal. */
kp_str bisect_text(kp_arena *arena, const bisection *found);
