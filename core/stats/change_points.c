#include "core/stats/change_points.h"

#include "core/stats/summary.h"

#include <math.h>
#include <stdbool.h>
#include <string.h>

enum { LEAST_VALUES = 8 };
/* Beyond this many deviations from its level, a value is an outlier. */
static const double outlier_deviations = 3;
/* As logarithms. Without the first, a count that never varies would have no scale. */
static const double least_noise = 0.001, least_change = 0.01;
static const double deviations_in_a_mad = 1.4826;

typedef struct {
    kp_arena *arena;
    const double *logs;
    size_t count;
    double noise;
} series;

typedef KP_LIST(size_t) index_list;

static double loss(const series *s, size_t at, double level)
{
    double distance = (s->logs[at] - level) / s->noise;
    return fmin(distance * distance, outlier_deviations * outlier_deviations);
}

static double median_of(const series *s, size_t from, size_t to)
{
    return kp_median(s->logs + from, to - from);
}

/* Differences see no steps. Those of values further apart also see noise that lingers for some
 * runs. */
static double noise_of(const series *s)
{
    double *sizes = KP_NEW(s->arena, double, 3 * s->count);
    size_t count = 0;
    for (size_t apart = 1; apart <= 3; apart++)
        for (size_t i = apart; i < s->count; i++)
            sizes[count++] = fabs(s->logs[i] - s->logs[i - apart]);
    return fmax(least_noise, deviations_in_a_mad * kp_median(sizes, count) / M_SQRT2);
}

/* The values themselves, thinned to a quarter of a deviation apart, are close enough to any level.
 */
static double *candidate_levels(size_t *out_count, const series *s)
{
    double *levels = KP_NEW(s->arena, double, s->count);
    memcpy(levels, s->logs, s->count * sizeof *levels);
    kp_sort(levels, s->count);
    *out_count = 1;
    for (size_t i = 1; i < s->count; i++)
        if (levels[i] - levels[*out_count - 1] >= s->noise / 4)
            levels[(*out_count)++] = levels[i];
    return levels;
}

/* Gives where each level starts, and then the count. */
static index_list partition(const series *s)
{
    double penalty = 3 + 3.5 * log((double)s->count), least = 0;
    size_t level_count;
    const double *levels = candidate_levels(&level_count, s);
    /* For each level: the least cost of the values so far if they end on it, and since when. */
    double *costs = KP_NEW(s->arena, double, level_count);
    size_t *since = KP_NEW(s->arena, size_t, level_count);
    size_t *last_start = KP_NEW(s->arena, size_t, s->count);
    for (size_t at = 0; at < s->count; at++) {
        size_t best = 0;
        for (size_t i = 0; i < level_count; i++) {
            if (costs[i] > least + penalty) {
                costs[i] = least + penalty;
                since[i] = at;
            }
            costs[i] += loss(s, at, levels[i]);
            best = costs[i] < costs[best] ? i : best;
        }
        least = costs[best];
        last_start[at] = since[best];
    }
    index_list starts = {0};
    for (size_t end = s->count; end > 0; end = last_start[end - 1])
        *KP_PUSH(s->arena, &starts) = end;
    *KP_PUSH(s->arena, &starts) = 0;
    for (size_t i = 0, j = starts.count - 1; i < j; i++, j--) {
        size_t kept = starts.items[i];
        starts.items[i] = starts.items[j];
        starts.items[j] = kept;
    }
    return starts;
}

/* The median of the place's likelihood, which is near the truth more often than its peak is, and
 * the places that have 90% of it. */
static kp_change_point place_between(const series *s, size_t from, size_t found, size_t to)
{
    enum { REACH = 6 };
    double before = median_of(s, from, found), after = median_of(s, found, to);
    size_t first = found > from + REACH ? found - REACH : from + 1;
    size_t last = found + REACH < to ? found + REACH : to - 1;
    double weights[2 * REACH + 1] = {0}, total = 0, cost = 0, passed = 0;
    for (size_t place = first; place <= last; place++) {
        total += weights[place - first] = exp(-cost / 2);
        cost += loss(s, place, before) - loss(s, place, after);
    }
    kp_change_point point = {first, first, .latest = first};
    for (size_t place = first; place < last; place++) {
        passed += weights[place - first];
        point.earliest += passed < 0.05 * total;
        point.index += passed < 0.5 * total;
        point.latest += passed < 0.95 * total;
    }
    return point;
}

/* How often the values from `from` up to `to` go from one of the two levels to the other. */
static size_t count_crossings(const series *s, size_t from, size_t to, const double levels[2])
{
    double near = fabs(levels[1] - levels[0]) / 3;
    size_t crossings = 0;
    for (int side = -1; from < to; from++)
        for (int i = 0; i < 2; i++)
            if (fabs(s->logs[from] - levels[i]) < near) {
                crossings += side == 1 - i;
                side = i;
            }
    return crossings;
}

/* Where it hops on one side only, something did change, unless the other side is too short to tell.
 * Where the levels are close, noise alone would cross between them. */
static bool is_hop(const series *s, size_t place, const double levels[2])
{
    enum { AROUND = 25, TOO_SHORT = 12, LEAST_DEVIATIONS = 4 };
    size_t from = place > AROUND ? place - AROUND : 0;
    size_t to = place + AROUND < s->count ? place + AROUND : s->count;
    size_t before = count_crossings(s, from, place, levels);
    size_t after = count_crossings(s, place, to, levels);
    bool hops = (before >= 2 && after >= 2) || (before >= 4 && to - place < TOO_SHORT) ||
                (after >= 4 && place - from < TOO_SHORT);
    return hops && fabs(levels[1] - levels[0]) > LEAST_DEVIATIONS * s->noise;
}

static kp_change_points find(kp_arena *arena, series *s, const size_t *positions)
{
    kp_change_points found = {0};
    s->noise = noise_of(s);
    index_list starts = partition(s);
    for (size_t i = 1; i + 1 < starts.count; i++) {
        size_t from = starts.items[i - 1], to = starts.items[i + 1];
        kp_change_point at = place_between(s, from, starts.items[i], to);
        size_t place = starts.items[i] = at.index;
        const double levels[2] = {median_of(s, from, place), median_of(s, place, to)};
        if (fabs(levels[1] - levels[0]) >= least_change && !is_hop(s, place, levels))
            *KP_PUSH(arena, &found) =
                (kp_change_point){positions[place], positions[at.earliest], positions[at.latest],
                                  exp(levels[0]), exp(levels[1])};
    }
    return found;
}

kp_change_points kp_find_change_points(kp_arena *arena, const double *values, size_t count)
{
    kp_arena scratch = {0};
    double *logs = KP_NEW(&scratch, double, count);
    size_t *positions = KP_NEW(&scratch, size_t, count);
    series usable = {&scratch, logs, .count = 0};
    for (size_t i = 0; i < count; i++) {
        if (!(values[i] > 0) || isinf(values[i]))
            continue;
        positions[usable.count] = i;
        logs[usable.count++] = log(values[i]);
    }
    kp_change_points found = {0};
    if (usable.count >= LEAST_VALUES)
        found = find(arena, &usable, positions);
    kp_arena_free(&scratch);
    return found;
}
