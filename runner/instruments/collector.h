/* How an exact instrument gets its figure. Each has one file here, which defines its collector, and
 * one row in core/model/instrument_table.h. counting.c does all the rest. */
#pragma once

#include "runner/tools/tool.h"

typedef struct {
    /* The names of the tools that it works with; ends with NULL. */
    const char *const *tools;
    /* Fills in one benchmark of the target, which has its id, unit and direction, or ends it. It
     * returns an error only when the whole job must stop. */
    kp_status (*collect)(kp_result *result, kp_arena *scratch, const tool *driver,
                         const tool_target *target, kp_error *err);
    /* Optional: adds what its figures depend on. An error, as for a missing program, ends the job.
     */
    kp_status (*describe)(kp_properties *environment, kp_arena *arena, const tool_target *target,
                          kp_error *err);
} collector;

#define TIMER(name)
#define COUNTER(name, unit, better, evidence, holds_gpu, symbol) extern const collector symbol;
#include "core/model/instrument_table.h"
#undef TIMER
#undef COUNTER
