#include "core/stats/unpaired.h"

#include "core/stats/summary.h"

#include <math.h>

/* With fewer samples, the order statistics of a 99% interval would be the extremes. */
enum { LEAST_FOR_ORDER_STATISTICS = 12, RECENT_RUNS = 3, MOST_DEGREES_OF_FREEDOM = 200 };

static kp_bounded bound(double value, double deviation, size_t count, size_t df, bool is_median)
{
    double error = (is_median ? sqrt(M_PI_2) : 1) * deviation / sqrt((double)count);
    df = df < MOST_DEGREES_OF_FREEDOM ? df : MOST_DEGREES_OF_FREEDOM;
    double margin = kp_t_quantile(0.005, (int)df) * error;
    return (kp_bounded){value, value - margin, value + margin};
}

kp_bounded kp_bound_by_deviation(double value, double deviation, size_t count, bool is_median)
{
    if (count < 2 || !(deviation >= 0))
        return (kp_bounded){value, NAN, NAN};
    return bound(value, deviation, count, count - 1, is_median);
}

kp_bounded kp_bound_median(double value, const double *samples, size_t count)
{
    if (count < 2)
        return (kp_bounded){value, NAN, NAN};
    if (count >= LEAST_FOR_ORDER_STATISTICS) {
        size_t rank = (size_t)(((double)count + 1 - 2.576 * sqrt((double)count)) / 2);
        double ends[2];
        kp_two_ranks(ends, samples, count, rank - 1, count - rank);
        return (kp_bounded){value, fmin(value, ends[0]), fmax(value, ends[1])};
    }
    /* The quartiles lie a median absolute deviation from the middle. That knows the spread only as
     * well as a deviation of half the samples would. */
    double middle = kp_median(samples, count), distances[LEAST_FOR_ORDER_STATISTICS];
    for (size_t i = 0; i < count; i++)
        distances[i] = fabs(samples[i] - middle);
    return bound(value, kp_median(distances, count) / 0.6745, count,
                 count < 4 ? count - 1 : count / 2, true);
}

/* The logarithm of after over before, turned so that positive is worse. */
static double worsening(const kp_unpaired_case *given, double before, double after)
{
    return kp_pair_of(&before, 1, &after, 1, given->higher_is_better).best;
}

static bool passes_threshold(const kp_unpaired_case *given, double figure)
{
    return fabs(expm1(-figure)) > given->threshold * (1 + 1e-12);
}

typedef struct {
    double width; /* NaN with too little history. */
    double recent_value;
} noise_band;

/* A high quantile of the steps between runs, which a few real changes among them do not move. */
static noise_band band_of(const kp_unpaired_case *given)
{
    double values[KP_MOST_HISTORY], steps[KP_MOST_HISTORY];
    size_t count = 0;
    for (size_t i = given->history_count; i-- > 0 && count < KP_MOST_HISTORY;)
        if (given->history[i] > 0 && isfinite(given->history[i]))
            values[count++] = given->history[i];
    if (count < KP_LEAST_HISTORY)
        return (noise_band){NAN, NAN};

    size_t k = count - 1;
    for (size_t i = 0; i < k; i++)
        steps[i] = fabs(log(values[i] / values[i + 1]));
    double m = given->benchmarks_compared ? (double)given->benchmarks_compared : 1;
    double own = 0, *quantile = given->known_quantiles ? &given->known_quantiles[k] : &own;
    if (*quantile == 0)
        *quantile = kp_t_quantile(0.01 / m, (int)k);
    return (noise_band){*quantile * kp_select(steps, k, 9 * k / 10 - 1) / 1.645,
                        kp_median(values, RECENT_RUNS)};
}

/* A side with no interval counts as its value. NaN if neither has one, or one reaches zero. */
static void interval_within_runs(double *low, double *high, const kp_unpaired_case *given)
{
    const kp_bounded *base = &given->base, *head = &given->head;
    double one_end = worsening(given, fmax(base->value, base->high), fmin(head->value, head->low));
    double other = worsening(given, fmin(base->value, base->low), fmax(head->value, head->high));
    bool known = !(isnan(base->low) && isnan(head->low)) && !isnan(one_end + other);
    *low = known ? fmin(one_end, other) : NAN;
    *high = known ? fmax(one_end, other) : NAN;
}

static bool intervals_overlap(const kp_bounded *a, const kp_bounded *b)
{
    return fmin(a->value, a->low) <= fmax(b->value, b->high) &&
           fmin(b->value, b->low) <= fmax(a->value, a->high);
}

kp_verdict kp_unpaired_verdict(bool *out_has_band, const kp_unpaired_case *given)
{
    double figure = worsening(given, given->base.value, given->head.value);
    noise_band band = band_of(given);
    *out_has_band = !isnan(band.width);
    kp_verdict verdict = {.finding = KP_UNCLEAR, .estimate = figure, .low = NAN, .high = NAN};
    if (isnan(figure))
        return verdict;
    interval_within_runs(&verdict.low, &verdict.high, given);
    verdict.low = fmin(verdict.low, figure - band.width);
    verdict.high = fmax(verdict.high, figure + band.width);

    if (!passes_threshold(given, figure)) {
        verdict.finding = KP_SAME;
        return verdict;
    }
    bool clear = !intervals_overlap(&given->base, &given->head);
    if (*out_has_band) {
        /* A lucky base would make its child look slow. */
        double against_recent = worsening(given, band.recent_value, given->head.value);
        clear = clear && fabs(figure) > band.width && fabs(against_recent) > band.width &&
                against_recent * figure > 0 && passes_threshold(given, against_recent);
    }
    if (clear)
        verdict.finding = figure > 0 ? KP_WORSE : KP_BETTER;
    return verdict;
}
