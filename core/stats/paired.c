#include "core/stats/paired.h"

#include "core/stats/summary.h"

#include <math.h>
#include <string.h>

static const size_t looks[KP_LOOKS] = {8, 12, 16, 24, 32, 48, KP_MAX_PAIRS};
static const double false_alarm_rate = 0.01, least_gross_factor = 1.6;
/* How often a report may fail because all of a row's pairs fell the same way by chance. */
static const double chance_agreement_rate = 1e-4;

typedef struct {
    double value, error;
} estimate;

static size_t trimmed_each_end(size_t count)
{
    return count / 5;
}

static int degrees_of_freedom(size_t count)
{
    return (int)(count - 2 * trimmed_each_end(count) - 1);
}

kp_quantiles kp_quantiles_for(size_t benchmarks_compared)
{
    double benchmarks = (double)(benchmarks_compared ? benchmarks_compared : 1);
    double chances = KP_LOOKS * benchmarks;
    /* Recorded noise has an exponential tail, so the worst of it grows with the logarithm. */
    kp_quantiles quantiles = {.noise_bound = 1 + log(benchmarks) / 8,
                              .tail = false_alarm_rate / chances};
    /* Where processes land at random on two speeds, one pair in four has a slow head and a fast
     * base. So n pairs agree by chance once in 4^n. */
    quantiles.least_unanimous_pairs =
        (size_t)ceil(log(benchmarks / chance_agreement_rate) / log(4));
    for (int look = 0; look < KP_LOOKS; look++) {
        int df = degrees_of_freedom(looks[look]);
        quantiles.flagging[look] = kp_t_quantile(quantiles.tail, df);
        quantiles.clearing[look] = kp_t_quantile(0.05, df);
        quantiles.interval[look] = kp_t_quantile(0.005, df);
    }
    return quantiles;
}

double kp_worsening(double before, double after, bool higher_is_better)
{
    if (!isfinite(before) || !isfinite(after))
        return NAN;
    if (before == after)
        return 0;
    if (before < 0 || after < 0)
        return NAN;
    double growth = before == 0 || after == 0 ? copysign(KP_UNBOUNDED_FIGURE, after - before)
                                              : log(after) - log(before);
    return higher_is_better ? -growth : growth;
}

/* The best sample, and the one that stands for the mean cost: for rates, their harmonic mean. */
static kp_pair summarise_run(const double *samples, size_t count, bool higher_is_better)
{
    double best = count ? samples[0] : NAN, mean_cost = 0;
    for (size_t i = 0; i < count; i++) {
        bool varies_below_zero = samples[i] != samples[0] && fmin(samples[i], samples[0]) < 0;
        if (!isfinite(samples[i]) || varies_below_zero)
            return (kp_pair){NAN, NAN};
        best = (higher_is_better ? fmax : fmin)(best, samples[i]);
        mean_cost += (higher_is_better ? 1 / samples[i] : samples[i]) / (double)count;
    }
    return (kp_pair){best, higher_is_better ? 1 / mean_cost : mean_cost};
}

kp_pair kp_pair_of(const double *base, size_t base_count, const double *head, size_t head_count,
                   bool higher_is_better)
{
    kp_pair before = summarise_run(base, base_count, higher_is_better);
    kp_pair after = summarise_run(head, head_count, higher_is_better);
    kp_pair pair = {kp_worsening(before.best, after.best, higher_is_better),
                    kp_worsening(before.mean, after.mean, higher_is_better)};
    /* A coarse clock gives some samples of zero, and then only the means tell the sides apart. */
    if (before.best == 0 || after.best == 0)
        pair.best = pair.mean;
    return isnan(pair.best) || isnan(pair.mean) ? (kp_pair){NAN, NAN} : pair;
}

kp_pair kp_pair_of_visits(const double *base, const double *head, size_t visits,
                          size_t samples_per_visit)
{
    double best[KP_LIVE_VISITS], mean[KP_LIVE_VISITS];
    for (size_t visit = 0; visit < visits; visit++) {
        size_t at = visit * samples_per_visit;
        kp_pair pair =
            kp_pair_of(base + at, samples_per_visit, head + at, samples_per_visit, false);
        if (isnan(pair.best))
            return pair;
        best[visit] = pair.best;
        mean[visit] = pair.mean;
    }
    return (kp_pair){kp_median(best, visits), kp_median(mean, visits)};
}

/* The 20% trimmed mean, with Yuen's standard error. */
static estimate trimmed_mean(const double *figures, size_t count)
{
    double values[KP_MAX_PAIRS];
    memcpy(values, figures, count * sizeof *values);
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

/* At 16 pairs a look trims three from each end. Processes that land on one of two speeds give 13
 * equal figures, and so no error at all, in about one large report in 200; 14 are far rarer. */
static bool few_dissent(const double *values, size_t count, double side, double bar)
{
    size_t dissenting = 0;
    for (size_t i = 0; i < count; i++)
        dissenting += side * values[i] <= bar;
    return count > KP_MIN_FLAGGING_PAIRS || dissenting < trimmed_each_end(count);
}

static void split_pairs(double *of_best, double *of_mean, const kp_pair *pairs, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        of_best[i] = pairs[i].best;
        of_mean[i] = pairs[i].mean;
    }
}

static kp_verdict take_look(const kp_rule *rule, const kp_pair *pairs, int look, bool last)
{
    size_t count = looks[look];
    double of_best[KP_MAX_PAIRS], of_mean[KP_MAX_PAIRS];
    split_pairs(of_best, of_mean, pairs, count);
    estimate best = trimmed_mean(of_best, count), mean = trimmed_mean(of_mean, count);

    const double threshold = log1p(rule->threshold), slight = threshold / 2, gross = 2 * threshold;
    const double q = rule->quantiles->flagging[look], c = rule->quantiles->clearing[look];
    const double size = fabs(best.value), side = copysign(1, best.value),
                 least = least_change(rule);
    const bool may_flag = count >= KP_MIN_FLAGGING_PAIRS;

    kp_finding finding = last ? KP_UNCLEAR : KP_UNSETTLED;
    estimate decided = best;
    if (may_flag && mean.value >= fmax(gross, least) && mean.value - q * mean.error > slight &&
        few_dissent(of_mean, count, 1, slight)) {
        /* The best sample is blind to a slowdown that comes and goes. */
        finding = KP_WORSE;
        decided = mean;
    } else if (may_flag && size >= least && size - q * best.error > slight &&
               side * mean.value >= threshold && few_dissent(of_best, count, side, slight)) {
        finding = best.value > 0 ? KP_WORSE : KP_BETTER;
    } else if (size < (last ? threshold : slight) && size + c * best.error < gross &&
               mean.value < gross) {
        finding = KP_SAME;
    }
    double margin = rule->quantiles->interval[look] * decided.error;
    return (kp_verdict){finding,
                        decided.value,
                        decided.value - margin,
                        decided.value + margin,
                        fmax(decided.value + margin, mean.value),
                        .pairs = count};
}

static bool comparable(const kp_pairs *pairs)
{
    for (size_t i = 0; i < pairs->count; i++)
        if (!isfinite(pairs->items[i].best) || !isfinite(pairs->items[i].mean))
            return false;
    return true;
}

/* Whether the first `count` pairs all show a change beyond `bar`. Their means must too, but for as
 * many as a look would trim from one end. */
static kp_finding unanimous(const kp_pair *pairs, size_t count, double bar)
{
    double side = copysign(1, pairs[0].best);
    size_t dissenting_means = 0;
    for (size_t i = 0; i < count; i++) {
        if (side * pairs[i].best <= bar)
            return KP_UNCLEAR;
        dissenting_means += side * pairs[i].mean <= bar;
    }
    if (dissenting_means > trimmed_each_end(count))
        return KP_UNCLEAR;
    return side > 0 ? KP_WORSE : KP_BETTER;
}

/* The median and the range of fewer than KP_MIN_FLAGGING_PAIRS. */
static kp_verdict summarise_few(kp_finding finding, const kp_pair *pairs, size_t count)
{
    double values[KP_MIN_FLAGGING_PAIRS];
    for (size_t i = 0; i < count; i++)
        values[i] = pairs[i].best;
    kp_sort(values, count);
    return (kp_verdict){finding,
                        kp_median(values, count),
                        count > 1 ? values[0] : NAN,
                        count > 1 ? values[count - 1] : NAN,
                        NAN,
                        .pairs = count};
}

/* Stopping gives up the pairs that would expose a run of bad luck, so its bar is far higher than
 * the one for a budget that has ended anyway. */
static kp_finding gross_change(const kp_rule *rule, const kp_pair *pairs, size_t count)
{
    if (count < rule->quantiles->least_unanimous_pairs || count >= KP_MIN_FLAGGING_PAIRS)
        return KP_UNCLEAR;
    double bar = fmax(2 * least_change(rule), 4 * rule->quantiles->noise_bound / (double)count);
    return unanimous(pairs, count, fmax(bar, log(least_gross_factor)));
}

/* Takes the pairs in turn until they settle. `*last_look` is the last look taken, or -1. */
static kp_verdict take_looks(int *last_look, const kp_rule *rule, const kp_pairs *pairs)
{
    kp_verdict verdict = {KP_UNSETTLED, NAN, NAN, NAN, NAN, .pairs = pairs->count};
    *last_look = -1;
    if (!comparable(pairs))
        verdict.finding = KP_UNCLEAR;
    for (size_t count = 1; count <= pairs->count && verdict.finding == KP_UNSETTLED; count++) {
        kp_finding gross = gross_change(rule, pairs->items, count);
        if (gross != KP_UNCLEAR)
            return summarise_few(gross, pairs->items, count);
        if (count == looks[*last_look + 1])
            verdict = take_look(rule, pairs->items, ++*last_look, count == KP_MAX_PAIRS);
    }
    return verdict;
}

/* Too few pairs for a test: only a change that every one of them shows, by far, is believed. */
static kp_verdict judge_few(const kp_rule *rule, const kp_pairs *pairs, kp_verdict last_look)
{
    double bar = fmax(least_change(rule), rule->quantiles->noise_bound / (double)pairs->count);
    kp_finding finding = unanimous(pairs->items, pairs->count, bar);
    if (finding != KP_UNCLEAR && pairs->count < rule->quantiles->least_unanimous_pairs)
        finding = finding == KP_WORSE ? KP_SUSPECT : KP_UNCLEAR;
    if (finding == KP_UNCLEAR && !isnan(last_look.estimate))
        return last_look;
    return summarise_few(finding, pairs->items, pairs->count);
}

/* A look's own test, on whatever pairs there are. Without a look's guards against two speeds, it
 * makes only a suspect. */
static void weigh_unsettled(kp_verdict *verdict, const kp_rule *rule, const kp_pairs *pairs)
{
    double of_best[KP_MAX_PAIRS], of_mean[KP_MAX_PAIRS];
    split_pairs(of_best, of_mean, pairs->items, pairs->count);
    estimate best = trimmed_mean(of_best, pairs->count), mean = trimmed_mean(of_mean, pairs->count);
    int df = degrees_of_freedom(pairs->count);
    verdict->worst_case = fmax(best.value + kp_t_quantile(0.005, df) * best.error, mean.value);
    verdict->worst_case = fmax(verdict->worst_case, verdict->high);

    const double threshold = log1p(rule->threshold), slight = threshold / 2;
    if (mean.value < threshold)
        return;
    /* Two pairs agree closely by chance too often for a report to stand on it. */
    double q = kp_t_quantile(rule->quantiles->tail / (pairs->count == 2 ? 10 : 1), df);
    bool best_is_slower = best.value >= least_change(rule) && best.value - q * best.error > slight;
    bool mean_is_slower = mean.value >= fmax(2 * threshold, least_change(rule)) &&
                          mean.value - q * mean.error > slight;
    if (!best_is_slower && !mean_is_slower)
        return;
    double *shown = best_is_slower ? of_best : of_mean;
    kp_sort(shown, pairs->count);
    *verdict =
        (kp_verdict){KP_SUSPECT, kp_median(shown, pairs->count), shown[0], shown[pairs->count - 1],
                     NAN,        .pairs = pairs->count};
}

size_t kp_paired_next_look(size_t pairs)
{
    for (int look = 0; look < KP_LOOKS; look++)
        if (looks[look] > pairs)
            return looks[look];
    return pairs + 1;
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
    if (verdict.finding == KP_UNCLEAR && pairs->count > 1)
        weigh_unsettled(&verdict, rule, pairs);
    verdict.cut_short = true;
    return verdict;
}

static bool finds_slowdown(const kp_rule *rule, const kp_pairs *pairs, double slowdown)
{
    kp_pair slower[KP_MAX_PAIRS];
    size_t count = pairs->count < KP_MAX_PAIRS ? pairs->count : KP_MAX_PAIRS;
    for (size_t i = 0; i < count; i++)
        slower[i] = (kp_pair){pairs->items[i].best + slowdown, pairs->items[i].mean + slowdown};
    kp_finding finding = kp_paired_verdict(rule, &(kp_pairs){slower, count, count}).finding;
    return finding == KP_WORSE || finding == KP_SUSPECT;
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
