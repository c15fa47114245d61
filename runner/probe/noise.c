#include "runner/probe/noise.h"

#include "core/base/clock.h"
#include "core/stats/summary.h"

#include <stdint.h>

enum { SAMPLES = 200, STEPS = 1000000 };

double noise_spread(double *times, size_t count)
{
    kp_sort(times, count);
    return (times[count - 1 - count / 10] - times[count / 10]) / kp_median(times, count);
}

double noise_measure(void)
{
    double times_ns[SAMPLES];
    volatile uint64_t kept = 1;
    for (size_t i = 0; i < SAMPLES; i++) {
        int64_t started_ns = kp_monotonic_ns();
        uint64_t bits = kept;
        for (int step = 0; step < STEPS; step++)
            bits = (bits ^ bits >> 31) * 0x9e3779b97f4a7c15U;
        kept = bits;
        times_ns[i] = (double)(kp_monotonic_ns() - started_ns);
    }
    return noise_spread(times_ns, SAMPLES);
}
