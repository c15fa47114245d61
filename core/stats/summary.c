#include "core/stats/summary.h"

#include "core/base/arena.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* A large report sorts this few thousands of times, where qsort and malloc would dominate. */
enum { FEW_VALUES = 32 };
enum { VALUES_ON_STACK = 512, FEW_TO_SELECT_FROM = 6, MOST_PARTITIONS = 64 };

static int ascending(const void *a, const void *b)
{
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

void kp_sort(double *values, size_t count)
{
    if (count > FEW_VALUES) {
        qsort(values, count, sizeof *values, ascending);
        return;
    }
    for (size_t i = 1; i < count; i++) {
        double value = values[i];
        size_t at = i;
        for (; at > 0 && values[at - 1] > value; at--)
            values[at] = values[at - 1];
        values[at] = value;
    }
}

double kp_mean(const double *values, size_t count)
{
    double mean = 0;
    for (size_t i = 0; i < count; i++)
        mean += values[i] / (double)count; /* Dividing first cannot overflow. */
    return mean;
}

/* Moves the values below `limit` to the front, and counts them. No branch depends on a value. */
static size_t partition(double *values, size_t count, double limit)
{
    size_t below = 0;
    for (size_t i = 0; i < count; i++) {
        double value = values[i];
        values[i] = values[below];
        values[below] = value;
        below += value < limit;
    }
    return below;
}

static double middle_of(double a, double b, double c)
{
    double low = a < b ? a : b, high = a < b ? b : a;
    return c < low ? low : c > high ? high : c;
}

double kp_select(double *values, size_t count, size_t rank)
{
    for (int round = 0; count > FEW_TO_SELECT_FROM && round < MOST_PARTITIONS; round++) {
        double pivot = middle_of(values[0], values[count / 2], values[count - 1]);
        size_t below = partition(values, count, pivot);
        if (below == 0) { /* The pivot is the least, so part off its equals. */
            below = partition(values, count, nextafter(pivot, INFINITY));
            if (rank < below)
                return pivot;
        }
        if (rank < below) {
            count = below;
            continue;
        }
        values += below;
        count -= below;
        rank -= below;
    }
    kp_sort(values, count);
    return values[rank];
}

void kp_two_ranks(double out[2], const double *values, size_t count, size_t lower, size_t upper)
{
    kp_arena scratch = {0};
    double few[VALUES_ON_STACK],
        *copy = count > VALUES_ON_STACK ? KP_NEW(&scratch, double, count) : few;
    memcpy(copy, values, count * sizeof *values);
    out[1] = kp_select(copy, count, upper);
    out[0] = kp_select(copy, upper + 1, lower);
    kp_arena_free(&scratch);
}

double kp_median(const double *values, size_t count)
{
    double middle[2];
    kp_two_ranks(middle, values, count, (count - 1) / 2, count / 2);
    return middle[0] / 2 + middle[1] / 2;
}

/* P(T > t) for t = sqrt(df) tan(angle). With whole degrees of freedom it is a finite series in the
 * angle's cosine, whose next term gives the density. */
static double upper_tail(double *out_density, double angle, int df)
{
    bool odd = df % 2;
    double cosine = cos(angle), term = odd ? cosine : 1, sum = 0;
    for (int power = odd; power <= df - 2; power += 2) {
        sum += term;
        term *= cosine * cosine * (power + 1) / (power + 2);
    }
    double within = odd ? (angle + sin(angle) * sum) / M_PI_2 : sin(angle) * sum;
    *out_density = df * term / cosine / (odd ? M_PI : 2);
    return (1 - within) / 2;
}

/* The tail is convex in the angle, so Newton's steps from 0 never overshoot. */
double kp_t_quantile(double tail, int degrees_of_freedom)
{
    double angle = 0, step = 1;
    for (int steps = 0; steps < 64 && step > 1e-10; steps++) {
        double density, excess = upper_tail(&density, angle, degrees_of_freedom) - tail;
        step = excess / density;
        angle += step;
    }
    return sqrt(degrees_of_freedom) * tan(angle);
}

static double chance_of_at_most(size_t events, size_t trials, double rate)
{
    double log_term = (double)trials * log1p(-rate), sum = 0;
    for (size_t k = 0; k <= events; k++) {
        sum += exp(log_term);
        log_term += log((double)(trials - k) / (double)(k + 1) * rate / (1 - rate));
    }
    return sum;
}

double kp_rate_upper_bound(size_t events, size_t trials, double tail)
{
    double low = 0, high = 1;
    for (int step = 0; step < 40 && events < trials; step++) {
        double middle = (low + high) / 2;
        if (chance_of_at_most(events, trials, middle) > tail)
            low = middle;
        else
            high = middle;
    }
    return high;
}
