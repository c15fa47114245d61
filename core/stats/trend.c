#include "core/stats/trend.h"

#include "core/base/arena.h"
#include "core/stats/change_points.h"
#include "core/stats/summary.h"

#include <math.h>

enum { LEAST_FOR_NOISE = 5, SETTLED_LEVEL = 3, NOISES_IF_SETTLED = 4, NOISES_IF_BRIEF = 8 };
static const double least_shift = 0.02, least_shift_without_noise = 0.10;

static bool is_gap(double value)
{
    return !isfinite(value) || value <= 0;
}

static double log_speed(const kp_series *series, size_t at)
{
    return (series->higher_is_better ? 1 : -1) * log(series->values[at]);
}

static void add_steps(double *sums, size_t *members, const kp_series *series, size_t last_complete)
{
    size_t last = series->count; /* None yet. */
    for (size_t at = 0; at < series->count; at++) {
        if (is_gap(series->values[at]))
            continue;
        if (last < at)
            sums[at] += log_speed(series, at) - log_speed(series, last);
        for (size_t step = last + 1; step <= at; step++)
            members[step]++;
        last = at;
    }
    for (size_t step = last + 1; last >= last_complete && step < series->count; step++)
        members[step]++;
}

void kp_speed_index(double *out, size_t commits, const kp_series *series, size_t series_count,
                    size_t last_complete)
{
    kp_arena scratch = {0};
    double *sums = KP_NEW(&scratch, double, commits);
    size_t *members = KP_NEW(&scratch, size_t, commits);
    for (size_t i = 0; i < series_count; i++)
        add_steps(sums, members, &series[i], last_complete);
    double level = 0;
    for (size_t at = 0; at < commits; at++) {
        level += members[at] ? sums[at] / (double)members[at] : 0;
        out[at] = exp(level);
    }
    kp_arena_free(&scratch);
}

/* The newest values, newest first, without the gaps. */
typedef struct {
    double speeds[KP_NOISE_WINDOW];
    size_t places[KP_NOISE_WINDOW], count;
} recent;

static recent newest_values(const kp_series *series, size_t most)
{
    recent found = {0};
    for (size_t at = series->count; at-- > 0 && found.count < most;) {
        if (is_gap(series->values[at]))
            continue;
        found.places[found.count] = at;
        found.speeds[found.count++] = log_speed(series, at);
    }
    return found;
}

double kp_series_noise(const kp_series *series)
{
    recent found = newest_values(series, KP_NOISE_WINDOW);
    if (found.count < LEAST_FOR_NOISE)
        return NAN;
    double steps[KP_NOISE_WINDOW];
    for (size_t i = 1; i < found.count; i++)
        steps[i - 1] = fabs(found.speeds[i] - found.speeds[i - 1]);
    return expm1(kp_median(steps, found.count - 1));
}

/* Adds to `sums[n]` the absolute deviation of the first n values from their median. Unlike squares,
 * these let a stray value pull no split towards itself. */
static void add_deviations(double *sums, const recent *found, bool from_oldest)
{
    double sorted[KP_SHIFT_WINDOW];
    for (size_t n = 1; n < found->count; n++) {
        double value = found->speeds[from_oldest ? found->count - n : n - 1];
        size_t place = n - 1;
        for (; place > 0 && sorted[place - 1] > value; place--)
            sorted[place] = sorted[place - 1];
        sorted[place] = value;
        for (size_t i = 0; i < n; i++)
            sums[from_oldest ? found->count - n : n] += fabs(sorted[i] - sorted[n / 2]);
    }
}

/* A benchmark that hops between two speeds has small steps, and has been at the new level before.
 */
static bool was_there_before(const recent *found, size_t newer, double before, double after)
{
    size_t visits = 0;
    for (size_t i = newer; i < found->count; i++)
        visits += fabs(found->speeds[i] - after) < fabs(found->speeds[i] - before);
    return visits > 1;
}

bool kp_series_shift(kp_shift *out, const kp_series *series)
{
    recent found = newest_values(series, KP_SHIFT_WINDOW);
    if (found.count < 2)
        return false;
    double misfit[KP_SHIFT_WINDOW] = {0};
    add_deviations(misfit, &found, false);
    add_deviations(misfit, &found, true);
    size_t newer = 1;
    for (size_t n = 2; n < found.count; n++)
        newer = misfit[n] < misfit[newer] ? n : newer;
    size_t older = found.count - newer;

    double after = kp_median(found.speeds, newer), before = kp_median(found.speeds + newer, older);
    double sign = series->higher_is_better ? 1 : -1, noise = kp_series_noise(series);
    *out = (kp_shift){found.places[newer - 1], exp(sign * before), exp(sign * after),
                      expm1(after - before)};
    if (isnan(noise))
        return fabs(after - before) > least_shift_without_noise;
    if (was_there_before(&found, newer, before, after))
        return false;
    /* A stray value at the old end of the window is no news. */
    double noises = newer < SETTLED_LEVEL ? NOISES_IF_BRIEF : NOISES_IF_SETTLED;
    return (older >= SETTLED_LEVEL || found.count < KP_SHIFT_WINDOW) &&
           fabs(after - before) > fmax(least_shift, noises * log1p(noise));
}

/* The oldest values, oldest first, without the gaps. */
static recent oldest_values(const kp_series *series, size_t most)
{
    recent found = {0};
    for (size_t at = 0; at < series->count && found.count < most; at++) {
        if (is_gap(series->values[at]))
            continue;
        found.places[found.count] = at;
        found.speeds[found.count++] = log_speed(series, at);
    }
    return found;
}

static size_t count_nearer(const recent *found, double level, double than)
{
    size_t count = 0;
    for (size_t i = 0; i < found->count; i++)
        count += fabs(found->speeds[i] - level) < fabs(found->speeds[i] - than);
    return count;
}

static size_t main_step(const kp_series *series, double log_growth)
{
    kp_arena scratch = {0};
    kp_change_points steps = kp_find_change_points(&scratch, series->values, series->count);
    double largest_share = 0.5;
    size_t place = 0;
    for (size_t i = 0; i < steps.count; i++) {
        double share = log(steps.items[i].after / steps.items[i].before) / log_growth;
        if (share > largest_share) {
            largest_share = share;
            place = steps.items[i].index;
        }
    }
    kp_arena_free(&scratch);
    return place;
}

bool kp_series_drift(kp_shift *out, const kp_series *series)
{
    /* Ends that are a large part of the series would understate a steady drift. */
    size_t end = series->count < 100 ? 5 : 10;
    recent first = oldest_values(series, end), last = newest_values(series, end);
    if (first.count < end || first.places[end - 1] >= last.places[end - 1])
        return false;
    double before = kp_median(first.speeds, end), after = kp_median(last.speeds, end);
    double least = fmax(least_shift, NOISES_IF_SETTLED * log1p(kp_series_noise(series)));
    /* One that hops between two speeds has both at each end. */
    bool hops = count_nearer(&first, after, before) + count_nearer(&last, before, after) > end / 5;
    if (hops || fabs(after - before) <= least)
        return false;
    double sign = series->higher_is_better ? 1 : -1;
    *out = (kp_shift){main_step(series, sign * (after - before)), exp(sign * before),
                      exp(sign * after), expm1(after - before)};
    return true;
}
