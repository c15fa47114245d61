/* Judges a trace from standard input by the paired rule. Exits with 1 if it misses the target.
 *
 *     bench_replay live|alternating unchanged        no false alarm
 *     bench_replay live|alternating slower PERCENT   at least that share of slowdowns found
 *     bench_replay live|alternating gross            an unchanged trace, in few pairs
 *
 * --threshold=PERCENT before those replaces the default of 2.
 */
#include "core/base/str.h"
#include "tests/bench/trace.h"

#include <math.h>

enum { COMPARED = 70, COMPARED_IN_A_LARGE_REPORT = 1000 };

static double threshold_percent = 2;

typedef struct {
    size_t compared, most_pairs;
    size_t stride; /* Pairs from the start of one trial to the next. */
    double factor; /* Multiplies the head's times. */
} setting;

typedef struct {
    size_t trials, worse, suspects, pairs;
    size_t flagged; /* Worse, better or a suspect. */
    size_t reports_flagged;
} outcome;

/* A trial goes on into the following reports, and from the last into the first. */
static kp_verdict judge_from(const kp_pairs *all, size_t first, const kp_rule *rule, setting how)
{
    kp_pair taken[KP_MAX_PAIRS];
    double shift = log(how.factor);
    for (size_t i = 0; i < how.most_pairs; i++) {
        kp_pair pair = all->items[(first + i) % all->count];
        taken[i] = (kp_pair){pair.best + shift, pair.mean + shift};
    }
    return kp_paired_verdict(rule, &(kp_pairs){taken, how.most_pairs, how.most_pairs});
}

static outcome replay(const trace *recorded, setting how)
{
    kp_quantiles quantiles = kp_quantiles_for(how.compared);
    kp_rule rule = {&quantiles, threshold_percent / 100, 0};
    outcome total = {0};
    for (size_t first = 0; first < recorded->pairs[0].count; first += how.stride) {
        size_t flagged_before = total.flagged;
        for (size_t i = 0; i < TRACE_BENCHMARKS; i++) {
            kp_verdict verdict = judge_from(&recorded->pairs[i], first, &rule, how);
            total.trials++;
            total.worse += verdict.finding == KP_WORSE;
            total.suspects += verdict.finding == KP_SUSPECT;
            total.flagged += verdict.finding != KP_SAME && verdict.finding != KP_UNCLEAR;
            total.pairs += verdict.pairs;
        }
        total.reports_flagged += total.flagged > flagged_before;
    }
    return total;
}

static outcome replay_reports(const trace *recorded, double factor)
{
    /* A short trace must not give one trial the same pair twice. */
    size_t count = recorded->pairs[0].count,
           most_pairs = count < KP_MAX_PAIRS ? count : KP_MAX_PAIRS;
    return replay(recorded, (setting){COMPARED, most_pairs, recorded->pairs_per_report, factor});
}

static double percent_found(outcome total)
{
    return 100 * (double)total.worse / (double)total.trials;
}

static double percent_stopped(outcome total)
{
    return 100 * (double)(total.worse + total.suspects) / (double)total.trials;
}

static double mean_pairs(outcome total)
{
    return (double)total.pairs / (double)total.trials;
}

static bool check_unchanged(const trace *recorded)
{
    outcome total = replay_reports(recorded, 1);
    printf("%zu of %zu reports with a false alarm, in %.1f pairs a benchmark\n",
           total.reports_flagged, recorded->reports, mean_pairs(total));
    return total.flagged == 0;
}

static bool check_slower(const trace *recorded, double least_percent)
{
    outcome total = replay_reports(recorded, 1);
    printf("found %zu of %zu (%.1f%%), in %.1f pairs a benchmark\n", total.worse, total.trials,
           percent_found(total), mean_pairs(total));
    return percent_found(total) >= least_percent;
}

static bool check_gross(const trace *recorded)
{
    const double factors[] = {2, 3, 10};
    const size_t budgets[] = {1, 2, 3, 4, 6, 12}, sizes[] = {COMPARED, COMPARED_IN_A_LARGE_REPORT};
    printf("pairs to settle");
    for (size_t i = 0; i < KP_COUNT(factors); i++)
        printf(" x%g: %.1f", factors[i], mean_pairs(replay_reports(recorded, factors[i])));
    putchar('\n');

    bool within_target = true;
    for (size_t i = 0; i < KP_COUNT(sizes); i++) {
        for (size_t j = 0; j < KP_COUNT(budgets); j++) {
            outcome same = replay(recorded, (setting){sizes[i], budgets[j], 1, 1});
            double implied = (double)(same.flagged * sizes[i]) / (double)same.trials;
            within_target &= implied < 0.01;
            printf("  m = %4zu, %2zu pairs: %zu of %zu flagged (%.1f%% of reports); not green",
                   sizes[i], budgets[j], same.flagged, same.trials, 100 * implied);
            for (size_t k = 0; k < KP_COUNT(factors); k++)
                printf(" x%g: %.0f%%", factors[k],
                       percent_stopped(
                           replay(recorded, (setting){sizes[i], budgets[j], 1, factors[k]})));
            putchar('\n');
        }
    }
    return within_target;
}

int main(int argc, char **argv)
{
    const char *threshold = argc > 1 ? kp_after(argv[1], "--threshold=") : NULL;
    if (threshold && kp_parse_number(&threshold_percent, threshold)) {
        argc--;
        argv++;
    }
    double least_percent = 0;
    bool slower =
        argc == 4 && kp_equal(argv[2], "slower") && kp_parse_number(&least_percent, argv[3]);
    bool gross = argc == 3 && kp_equal(argv[2], "gross");
    if (!slower && !gross && !(argc == 3 && kp_equal(argv[2], "unchanged"))) {
        fputs("usage: bench_replay live|alternating unchanged|gross|slower PERCENT\n", stderr);
        return 2;
    }
    kp_arena arena = {0};
    kp_error err;
    trace recorded;
    bool passed = false;
    if (trace_read(&recorded, &arena, stdin, kp_equal(argv[1], "live"), &err) != KP_OK)
        fprintf(stderr, "%s\n", err.message);
    else if (slower)
        passed = check_slower(&recorded, least_percent);
    else
        passed = gross ? check_gross(&recorded) : check_unchanged(&recorded);
    kp_arena_free(&arena);
    return passed ? 0 : 1;
}
