/* What is measured about a benchmark. instrument_table.h has a row for each instrument. */
#pragma once

#include "core/base/str.h"
#include "core/model/direction.h"

#define KP_GPU_TIME "gpu_time"
#define KP_WALL_TIME "wall_time"
#define KP_PEAK_MEMORY "peak_memory"
#define KP_BYTES "B"
#define KP_NS "ns"
#define KP_CYCLES "cycles"

typedef enum {
    KP_RULE_PAIRS, /* It is noisy, and docs/verdicts.md has the rule. */
    KP_RULE_EXACT, /* One figure for each side is enough. */
} kp_instrument_rule;

typedef struct {
    const char *name;
    const char *unit;
    kp_direction better;
    kp_instrument_rule rule;
    const char *evidence; /* How a report says that a job measured it, such as "simulated". */
    bool holds_gpu;       /* Else it runs before the job takes its turn, and sees no GPU. */
} kp_instrument;

/* Both end with a NULL name. */
extern const kp_instrument kp_instruments[];
extern const char *const kp_instrument_names[];

/* NULL if the table lacks it. */
const kp_instrument *kp_instrument_named(const char *name);
bool kp_instrument_is_exact(const char *name);
