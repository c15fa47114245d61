/* The paired rule, which docs/verdicts.md explains. The runner asks it when to stop measuring and
 * the report asks it for the verdict, so the two cannot disagree.
 * Every figure is a logarithm of head over base, turned so that positive is worse. */
#pragma once

#include "core/base/arena.h"

#include <stdbool.h>

enum { KP_LOOKS = 7, KP_MIN_FLAGGING_PAIRS = 16, KP_MAX_PAIRS = 64, KP_LIVE_VISITS = 4 };

/* The evidence of one pair of fresh processes. NaN where the values could not be compared. */
typedef struct {
    double best; /* Of the two sides' best samples. */
    double mean; /* Of their means. */
} kp_pair;

typedef KP_LIST(kp_pair) kp_pairs;

/* Quantiles for each look, which depend on how many benchmarks a report compares. */
typedef struct {
    double flagging[KP_LOOKS], clearing[KP_LOOKS], interval[KP_LOOKS];
    double noise_bound; /* Noise alone seldom puts n pairs in a row beyond this over n. */
    double tail;        /* The chance of a false alarm that one test of one benchmark may take. */
    size_t
        least_unanimous_pairs; /* Fewer could agree by chance, however far apart the sides are. */
} kp_quantiles;

typedef enum {
    KP_UNSETTLED,
    KP_WORSE,
    KP_BETTER,
    KP_SAME,
    KP_SUSPECT, /* The pairs point to a slowdown, but measuring ended with too few to show it. */
    KP_UNCLEAR,
} kp_finding;

typedef struct {
    kp_finding finding;
    double estimate;  /* NaN with no usable pair. */
    double low, high; /* A look's 99% interval, else the pairs' range; NaN for one pair. */
    double
        worst_case; /* The evidence rules out a slowdown beyond this; NaN if it rules out none. */
    size_t pairs;   /* How many the verdict rests on. */
    bool cut_short; /* Measuring ended before the rule had settled. */
} kp_verdict;

typedef struct {
    const kp_quantiles *quantiles;
    double threshold; /* A fraction: 0.02 is 2%. */
    double tick;      /* One tick of the clock as a fraction of the time; 0 if unknown. */
} kp_rule;

kp_quantiles kp_quantiles_for(size_t benchmarks_compared);

/* A change from or to zero has no ratio. It counts as this figure, a factor of about 10^13. */
#define KP_UNBOUNDED_FIGURE 30.0

/* The figure of two values. Equal ones give 0; else it is NaN if one is negative or not finite. */
double kp_worsening(double before, double after, bool higher_is_better);
/* Compares two runs of samples. */
kp_pair kp_pair_of(const double *base, size_t base_count, const double *head, size_t head_count,
                   bool higher_is_better);
/* Compares the times of up to KP_LIVE_VISITS visits to each side, each with its neighbour. */
kp_pair kp_pair_of_visits(const double *base, const double *head, size_t visits,
                          size_t samples_per_visit);

/* The number of pairs at which the rule looks next. */
size_t kp_paired_next_look(size_t pairs);
/* Whether more pairs could no longer change the verdict. */
bool kp_paired_settled(const kp_rule *rule, const kp_pairs *pairs);
/* The verdict if measuring ends here; never KP_UNSETTLED. */
kp_verdict kp_paired_verdict(const kp_rule *rule, const kp_pairs *pairs);

/* The least figure that, added to each of at most KP_MAX_PAIRS pairs, makes them worse or a
 * suspect. It is infinite if a factor of 100 does not. */
double kp_paired_least_slowdown(const kp_rule *rule, const kp_pairs *pairs);
