/* Judges seeded reports of 1,000 unchanged benchmarks, under the kinds of noise that fool other
 * rules. Exits with 1 unless under 1% of them raise a false alarm.
 *
 *     bench_simulate REPORTS
 */
#include "core/model/measurement.h"
#include "core/stats/summary.h"
#include "runner/measure/tick.h"
#include "tests/unit/testing.h"

#include <stdio.h>

enum { BENCHMARKS = 1000, MOST_SAMPLES = 3 };

typedef struct {
    const char *name;
    double time_ns;
    double slow_level;                  /* Half of the processes take this many times as long. */
    double process_noise, sample_noise; /* Half-widths, as fractions of the time. */
    size_t samples;                     /* Of one process. */
    double tick_ns;                     /* Times are rounded to it; 0 for a fine clock. */
    bool declares_tick;
} noise;

static const noise kinds[] = {
    {"two levels, 22.5 and 25.5 ms", 22.5e6, 25.5 / 22.5, 0.001, 0, 1, 0, false},
    {"two levels, a factor of 2 apart", 22.5e6, 2, 0.001, 0, 1, 0, false},
    {"two levels, a factor of 12 apart", 22.5e6, 12, 0.001, 0, 1, 0, false},
    {"10 us under a declared tick of 1.024", 10e3, 1, 0.01, 0.005, MOST_SAMPLES, 1024, true},
    {"10 us under an undeclared tick of 1.024", 10e3, 1, 0.01, 0.005, MOST_SAMPLES, 1024, false},
};

static double jitter(double half_width, uint64_t *seed)
{
    return 1 + half_width * (2 * next_uniform(seed) - 1);
}

/* Appends one process's samples, and gives them. */
static const double *run_process(kp_numbers *all, const noise *kind, double time_ns, uint64_t *seed)
{
    time_ns *= next_uniform(seed) < 0.5 ? kind->slow_level : 1;
    time_ns *= jitter(kind->process_noise, seed);
    for (size_t i = 0; i < kind->samples; i++) {
        double ns = time_ns * jitter(kind->sample_noise, seed);
        all->items[all->count++] = kind->tick_ns ? round(ns / kind->tick_ns) * kind->tick_ns : ns;
    }
    return all->items + all->count - kind->samples;
}

static bool raises_alarm(const noise *kind, const kp_quantiles *quantiles, uint64_t *seed)
{
    /* Each benchmark lies at its own place between two ticks. */
    double time_ns = kind->time_ns + kind->tick_ns * next_uniform(seed);
    double room[KP_SIDES][KP_MAX_PAIRS * MOST_SAMPLES];
    kp_numbers base = {.items = room[KP_BASE]}, head = {.items = room[KP_HEAD]};
    kp_pair figures[KP_MAX_PAIRS];
    kp_pairs pairs = {.items = figures};
    for (size_t wanted = 8;; wanted = wanted == 8 ? KP_MIN_FLAGGING_PAIRS : KP_MAX_PAIRS) {
        while (pairs.count < wanted) {
            const double *before = run_process(&base, kind, time_ns, seed);
            const double *after = run_process(&head, kind, time_ns, seed);
            figures[pairs.count++] = kp_pair_of(before, kind->samples, after, kind->samples, false);
        }
        double tick_ns = kind->declares_tick ? kind->tick_ns : tick_infer_ns(&base, &head, true);
        kp_verdict verdict =
            kp_paired_verdict(&(kp_rule){quantiles, 0.02, tick_ns / time_ns}, &pairs);
        if (!verdict.cut_short)
            return verdict.finding == KP_WORSE || verdict.finding == KP_BETTER;
    }
}

int main(int argc, char **argv)
{
    int64_t reports;
    if (argc != 2 || !kp_parse_int(&reports, argv[1]) || reports < 1) {
        fputs("usage: bench_simulate REPORTS\n", stderr);
        return 2;
    }
    kp_quantiles quantiles = kp_quantiles_for(BENCHMARKS);
    bool passed = true;
    for (size_t i = 0; i < KP_COUNT(kinds); i++) {
        uint64_t seed = i;
        size_t alarms = 0;
        for (int64_t report = 0; report < reports; report++) {
            bool any = false;
            for (size_t benchmark = 0; benchmark < BENCHMARKS; benchmark++)
                any |= raises_alarm(&kinds[i], &quantiles, &seed);
            alarms += any;
        }
        printf("%s: %zu of %zu reports with a false alarm (at most %.2f%%)\n", kinds[i].name,
               alarms, (size_t)reports, 100 * kp_rate_upper_bound(alarms, (size_t)reports, 0.05));
        fflush(stdout);
        passed &= 100 * alarms < (size_t)reports;
    }
    return passed ? 0 : 1;
}
