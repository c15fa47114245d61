#include "core/stats/unpaired.h"

#include "core/stats/summary.h"

#include <math.h>

/* With fewer samples, the order statistics of a 99% interval would be the extremes. */
enum { LEAST_FOR_ORDER_STATISTICS = 12, RECENT_RUNS = 3, MOST_DEGREES_OF_FREEDOM = 200 };
/* A step this many times the median step is no ordinary noise. */
enum { UNUSUAL_STEP_RATIO = 10 };
/* A short history vouches for no smaller change than the first. A base can be lucky, but seldom by
 * the second. */
static const double large_factor = 1.5, gross_factor = 2;

static kp_bounded bound(double value, double deviation, size_t count, size_t df, bool is_median)
{
    double error = (is_median ? sqrt(M_PI_2) : 1) * deviation / sqrt((double)count);
    df = df < MOST_DEGREES_OF_FREEDOM ? df : MOST_DEGREES_OF_FREEDOM;
    double margin = kp_t_quantile(0.005, (int)df) * error;
    return (kp_bounded){value, value - margin, value + margin};
}

/* From two or three samples, t gives an interval so wide that it would hide any change, and it can
 * reach below zero. With this limit, runs whose samples are a factor of 2 apart never overlap. */
static kp_bounded keep_near_samples(kp_bounded wide, double least, double most)
{
    if (wide.value <= 0)
        return wide;
    return (kp_bounded){wide.value, fmin(wide.value, fmax(wide.low, fmax(least, 0) / M_SQRT2)),
                        fmax(wide.value, fmin(wide.high, most * M_SQRT2))};
}

kp_bounded kp_bound_by_deviation(double value, double deviation, size_t count, bool is_median)
{
    if (count < 2 || !(deviation >= 0))
        return (kp_bounded){value, NAN, NAN};
    /* No sample lies further from the mean, by Samuelson's inequality. */
    double reach = deviation * (double)(count - 1) / sqrt((double)count);
    return keep_near_samples(bound(value, deviation, count, count - 1, is_median), value - reach,
                             value + reach);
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
    double least = INFINITY, most = -INFINITY;
    for (size_t i = 0; i < count; i++) {
        distances[i] = fabs(samples[i] - middle);
        least = fmin(least, samples[i]);
        most = fmax(most, samples[i]);
    }
    kp_bounded wide = bound(value, kp_median(distances, count) / 0.6745, count,
                            count < 4 ? count - 1 : count / 2, true);
    return keep_near_samples(wide, least, most);
}

static double worsening(const kp_unpaired_case *given, double before, double after)
{
    return kp_worsening(before, after, given->higher_is_better);
}

/* The figure of a cost that has grown by just the threshold. */
static double threshold_figure(const kp_unpaired_case *given)
{
    return log1p(given->threshold) * (1 + 1e-12);
}

/* A benchmark's past values, the newest first. */
typedef struct {
    double values[KP_MOST_HISTORY];
    size_t count;
} past;

static double distance(double a, double b)
{
    return fabs(kp_worsening(a, b, false));
}

/* Whether the few runs after the step from `at` + 1 to `at` all keep well away from those before.
 */
static bool step_stayed(const past *runs, size_t at)
{
    double step = kp_worsening(runs->values[at + 1], runs->values[at], false);
    for (size_t newer = at < RECENT_RUNS ? 0 : at + 1 - RECENT_RUNS; newer <= at; newer++)
        for (size_t older = at + 1; older <= at + RECENT_RUNS && older < runs->count; older++)
            if (kp_worsening(runs->values[older], runs->values[newer], false) / step <= 0.5)
                return false;
    return true;
}

/* The steps between runs, without the real changes among them. Gives their number. */
static size_t noise_steps(double *out, const past *runs, double threshold)
{
    double all[KP_MOST_HISTORY];
    size_t count = runs->count - 1, kept = 0;
    for (size_t i = 0; i < count; i++)
        all[i] = out[i] = distance(runs->values[i], runs->values[i + 1]);
    double unusual = fmax(threshold, UNUSUAL_STEP_RATIO * kp_select(out, count, (count - 1) / 2));
    for (size_t i = 0; i < count; i++)
        if (all[i] <= unusual || !step_stayed(runs, i))
            out[kept++] = all[i];
    return kept;
}

typedef struct {
    double width;     /* NaN with too little history. */
    double deviation; /* Of a step between two runs. */
    double recent_value, least_value, most_value;
    bool is_short; /* It rests on fewer than KP_LEAST_HISTORY runs. */
} noise_band;

/* From a high quantile of the steps between runs, or in a short history from the largest. */
static noise_band band_of(const kp_unpaired_case *given)
{
    past runs = {.count = 0};
    for (size_t i = given->history_count; i-- > 0 && runs.count < KP_MOST_HISTORY;)
        if (given->history[i] >= 0 && isfinite(given->history[i]))
            runs.values[runs.count++] = given->history[i];
    noise_band band = {NAN, NAN, NAN, NAN, NAN, .is_short = runs.count < KP_LEAST_HISTORY};
    if (runs.count < KP_SHORT_HISTORY)
        return band;

    double steps[KP_MOST_HISTORY];
    size_t k = noise_steps(steps, &runs, threshold_figure(given));
    double m = given->benchmarks_compared ? (double)given->benchmarks_compared : 1;
    double own = 0, *quantile = given->known_quantiles ? &given->known_quantiles[k] : &own;
    if (*quantile == 0)
        *quantile = kp_t_quantile(0.01 / m, (int)k);
    band.deviation = kp_select(steps, k, band.is_short ? k - 1 : 9 * k / 10 - 1) / 1.645;
    band.width = *quantile * band.deviation;
    band.recent_value = kp_median(runs.values, RECENT_RUNS);
    for (size_t i = 0; i < runs.count; i++) {
        band.least_value = fmin(band.least_value, runs.values[i]);
        band.most_value = fmax(band.most_value, runs.values[i]);
    }
    return band;
}

/* However a benchmark has jumped about, it has never come near this value. */
static bool is_unheard_of(const noise_band *band, double value)
{
    return value > gross_factor * band->most_value || value < band->least_value / gross_factor;
}

static bool is_beyond_history(const kp_unpaired_case *given, const noise_band *band, double figure)
{
    if (is_unheard_of(band, given->head.value))
        return true;
    if (!(fabs(figure) > band->width))
        return false;
    if (fabs(figure) >= log(gross_factor) - 1e-9)
        return true;
    /* A lucky base would make its child look slow. */
    double against_recent = worsening(given, band->recent_value, given->head.value);
    double lesser = fmin(fabs(figure), copysign(1, figure) * against_recent);
    bool is_vouched_for = !band->is_short || lesser >= log(large_factor);
    return is_vouched_for && lesser > band->width &&
           lesser > threshold_figure(given) + 0.75 * band->deviation;
}

/* A side with no interval counts as its value. NaN if neither has one, or one is negative. */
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

kp_verdict kp_unpaired_verdict(bool *out_beyond_history, const kp_unpaired_case *given)
{
    double figure = worsening(given, given->base.value, given->head.value);
    kp_verdict verdict = {KP_UNCLEAR, figure, NAN, NAN, NAN, .pairs = 0};
    *out_beyond_history = false;
    if (isnan(figure))
        return verdict;
    noise_band band = band_of(given);
    interval_within_runs(&verdict.low, &verdict.high, given);
    if (!band.is_short) {
        verdict.low = fmin(verdict.low, figure - band.width);
        verdict.high = fmax(verdict.high, figure + band.width);
    }
    verdict.worst_case = verdict.high;
    if (fabs(figure) <= threshold_figure(given)) {
        verdict.finding = KP_SAME;
        return verdict;
    }
    *out_beyond_history = is_beyond_history(given, &band, figure);
    if (!intervals_overlap(&given->base, &given->head) && (band.is_short || *out_beyond_history))
        verdict.finding = figure > 0 ? KP_WORSE : KP_BETTER;
    return verdict;
}
