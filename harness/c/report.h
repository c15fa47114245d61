/* What the table and the result file share. Rows are written as they are measured, so that a long
 * run shows its progress. */
#pragma once

#include "check.h"

typedef struct {
    FILE *out;
    const kp__device *device;
    const kp_suite *suite;
    size_t rows; /* Written so far. */
    int name_width;
} kp__report;

typedef struct {
    void (*begin)(kp__report *report);
    void (*row)(kp__report *report, const kp_state *state);
    void (*end)(kp__report *report); /* May be NULL. */
} kp__renderer;

typedef struct {
    double min_ns, median_ns;
} kp__summary;

/* Needs at least one sample. */
static inline kp__summary kp__summarise(const kp__sampler *sampler)
{
    double sorted[KP__MAX_SAMPLES];
    size_t count = (size_t)sampler->sample_count;
    memcpy(sorted, sampler->samples_ns, count * sizeof *sorted);
    kp__sort(sorted, count);
    kp__summary summary = {sorted[0], (sorted[(count - 1) / 2] + sorted[count / 2]) / 2};
    return summary;
}
