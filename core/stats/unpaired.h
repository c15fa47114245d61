/* The unpaired rule, for two runs that were not measured together. docs/uploads.md explains it. */
#pragma once

#include "core/stats/paired.h"

/* In runs. A short history gives a noise band that is trusted only with large changes. */
enum { KP_SHORT_HISTORY = 3, KP_LEAST_HISTORY = 8, KP_MOST_HISTORY = 30 };

/* A value with its 99% interval within one run; the bounds are NaN if that is unknown. */
typedef struct {
    double value, low, high;
} kp_bounded;

/* One stray sample, such as a compile inside the timing, does not widen it. */
kp_bounded kp_bound_median(double value, const double *samples, size_t count);
kp_bounded kp_bound_by_deviation(double value, double deviation, size_t count, bool is_median);

typedef struct {
    kp_bounded base, head;
    bool higher_is_better;
    /* Values on the base's branch and testbed, oldest first, up to the base. */
    const double *history;
    size_t history_count;
    double threshold;
    size_t benchmarks_compared;
    /* May be NULL. KP_MOST_HISTORY numbers, at first 0, that a report's rows share to save time. */
    double *known_quantiles;
} kp_unpaired_case;

/* `pairs` is 0, and the interval is the wider of those that the noise bands give.
 * `*out_beyond_history` says whether the history shows the change to be more than noise. */
kp_verdict kp_unpaired_verdict(bool *out_beyond_history, const kp_unpaired_case *given);
