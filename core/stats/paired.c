#include "core/stats/paired.h"

#include "core/stats/summary.h"

#include <math.h>

static const size_t looks[KP_LOOKS] = {8, 12, 16, 24, 32, 48, KP_MAX_PAIRS};
static const double false_alarm_rate = 0.01;

typedef struct {
    double value, error;
} estimate;

static size_t trimmed_each_end(size_t count)
{
    return count / 5;
}

kp_quantiles kp_quantiles_for(size_t benchmarks_compared)
{
    double chances = KP_LOOKS * (double)(benchmarks_compared ? benchmarks_compared : 1);
    kp_quantiles quantiles;
    for (int look = 0; look < KP_LOOKS; look++) {
        int df = (int)(looks[look] - 2 * trimmed_each_end(looks[look]) - 1);
        quantiles.flagging[look] = kp_t_quantile(false_alarm_rate / chances, df);
        quantiles.clearing[look] = kp_t_quantile(0.05, df);
        quantiles.interval[look] = kp_t_quantile(0.005, df);
    }
    return quantiles;
}

/* The logarithms of the least and the mean cost, where a rate's cost is its reciprocal. */
static kp_pair log_cost(const double *samples, size_t count, bool higher_is_better)
{
    double least = INFINITY, mean = 0;
    for (size_t i = 0; i < count; i++) {
        if (!(samples[i] > 0))
            return (kp_pair){NAN, NAN};
        double cost = higher_is_better ? 1 / samples[i] : samples[i];
        least = fmin(least, cost);
        mean += cost / (double)count;
    }
    return (kp_pair){log(least), log(mean)};
}

kp_pair kp_pair_of(const double *base, size_t base_count, const double *head, size_t head_count,
                   bool higher_is_better)
{
    kp_pair before = log_cost(base, base_count, higher_is_better);
    kp_pair after = log_cost(head, head_count, higher_is_better);
    kp_pair pair = {after.best - before.best, after.mean - before.mean};
    return isfinite(pair.best) && isfinite(pair.mean) ? pair : (kp_pair){NAN, NAN};
}

/* The 20% trimmed mean, with Yuen's standard error. Sorts the values. */
static estimate trimmed_mean(double *values, size_t count)
{
    size_t trimmed = trimmed_each_end(count), kept = count - 2 * trimmed;
    kp_sort(values, count);
    double value = kp_mean(values + trimmed, kept);
    for (size_t i = 0; i < trimmed; i++) {
        values[i] = values[trimmed];
        values[count - 1 - i] = values[count - 1 - trimmed];
    }
    double centre = kp_mean(values, count), squares = 0;
    for (size_t i = 0; i < count; i++)
        squares += (values[i] - centre) * (values[i] - centre);
    return (estimate){value, sqrt(squares / (double)(kept * (kept - 1)))};
}

/* A change must pass the threshold, and be clearly more than one tick of the clock. */
static double least_change(const kp_rule *rule)
{
    return fmax(log1p(rule->threshold), log1p(1.5 * rule->tick));
}

static kp_verdict take_look(const kp_rule *rule, const kp_pair *pairs, int look, bool last)
{
    size_t count = looks[look];
    double of_best[KP_MAX_PAIRS], of_mean[KP_MAX_PAIRS];
    for (size_t i = 0; i < count; i++) {
        of_best[i] = pairs[i].best;
        of_mean[i] = pairs[i].mean;
    }
    estimate best = trimmed_mean(of_best, count), mean = trimmed_mean(of_mean, count);

    const double threshold = log1p(rule->threshold), slight = threshold / 2, gross = 2 * threshold;
    const double q = rule->quantiles->flagging[look], c = rule->quantiles->clearing[look];
    const double size = fabs(best.value), least = least_change(rule);
    const bool may_flag = count >= KP_MIN_FLAGGING_PAIRS;

    kp_finding finding = last ? KP_UNCLEAR : KP_UNSETTLED;
    estimate decided = best;
    if (may_flag && mean.value >= fmax(gross, least) && mean.value - q * mean.error > slight) {
        /* The best sample is blind to a slowdown that comes and goes. */
        finding = KP_WORSE;
        decided = mean;
    } else if (may_flag && size >= least && size - q * best.error > slight &&
               copysign(1, best.value) * mean.value >= threshold) {
        finding = best.value > 0 ? KP_WORSE : KP_BETTER;
    } else if (size < (last ? threshold : slight) && size + c * best.error < gross &&
               mean.value < gross) {
        finding = KP_SAME;
    }
    double margin = rule->quantiles->interval[look] * decided.error;
    return (kp_verdict){finding, decided.value, decided.value - margin, decided.value + margin,
                        .pairs = count};
}

static bool comparable(const kp_pairs *pairs)
{
    for (size_t i = 0; i < pairs->count; i++)
        if (!isfinite(pairs->items[i].best) || !isfinite(pairs->items[i].mean))
            return false;
    return true;
}

/* Takes each look in turn until one settles. `*last_look` is the last that was taken, or -1. */
static kp_verdict take_looks(int *last_look, const kp_rule *rule, const kp_pairs *pairs)
{
    kp_verdict verdict = {KP_UNSETTLED, NAN, NAN, NAN, .pairs = pairs->count};
    *last_look = -1;
    if (!comparable(pairs))
        verdict.finding = KP_UNCLEAR;
    for (int look = 0; look < KP_LOOKS; look++) {
        if (verdict.finding != KP_UNSETTLED || looks[look] > pairs->count)
            break;
        verdict = take_look(rule, pairs->items, look, look == KP_LOOKS - 1);
        *last_look = look;
    }
    return verdict;
}

/* Too few pairs for a test: only a change that every one of them shows, by far, is believed. */
static kp_verdict judge_few(const kp_rule *rule, const kp_pairs *pairs, kp_verdict last_look)
{
    size_t count = pairs->count;
    double values[KP_MIN_FLAGGING_PAIRS];
    for (size_t i = 0; i < count; i++)
        values[i] = pairs->items[i].best;
    kp_sort(values, count);
    double low = values[0], high = values[count - 1];
    double bar = fmax(least_change(rule), 1.5 / (double)count);

    kp_verdict verdict = last_look;
    if (isnan(verdict.estimate))
        verdict = (kp_verdict){KP_UNCLEAR, kp_median(values, count), count > 1 ? low : NAN,
                               count > 1 ? high : NAN, .pairs = count};
    verdict.finding = low > bar ? KP_WORSE : high < -bar ? KP_BETTER : KP_UNCLEAR;
    return verdict;
}

bool kp_paired_settled(const kp_rule *rule, const kp_pairs *pairs)
{
    int last_look;
    return take_looks(&last_look, rule, pairs).finding != KP_UNSETTLED;
}

kp_verdict kp_paired_verdict(const kp_rule *rule, const kp_pairs *pairs)
{
    int last_look;
    kp_verdict verdict = take_looks(&last_look, rule, pairs);
    if (verdict.finding != KP_UNSETTLED)
        return verdict;

    verdict.finding = KP_UNCLEAR;
    if (last_look >= 0)
        verdict = take_look(rule, pairs->items, last_look, true);
    if (verdict.finding == KP_UNCLEAR && pairs->count > 0 && pairs->count < KP_MIN_FLAGGING_PAIRS)
        verdict = judge_few(rule, pairs, verdict);
    verdict.cut_short = true;
    return verdict;
}

static bool finds_slowdown(const kp_rule *rule, const kp_pairs *pairs, double slowdown)
{
    kp_pair slower[KP_MAX_PAIRS];
    size_t count = pairs->count < KP_MAX_PAIRS ? pairs->count : KP_MAX_PAIRS;
    for (size_t i = 0; i < count; i++)
        slower[i] = (kp_pair){pairs->items[i].best + slowdown, pairs->items[i].mean + slowdown};
    return kp_paired_verdict(rule, &(kp_pairs){slower, count, count}).finding == KP_WORSE;
}

double kp_paired_least_slowdown(const kp_rule *rule, const kp_pairs *pairs)
{
    double missed = 0, found = log(100);
    if (!finds_slowdown(rule, pairs, found))
        return INFINITY;
    while (found - missed > 1e-4) {
        double middle = (missed + found) / 2;
        if (finds_slowdown(rule, pairs, middle))
            found = middle;
        else
            missed = middle;
    }
    return found;
}
