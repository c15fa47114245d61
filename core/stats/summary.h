/* Summaries of at least one number. */
#pragma once

#include <stddef.h>

void kp_sort(double *values, size_t count);
double kp_mean(const double *values, size_t count);
/* The value at that index if they were sorted. Leaves it there, with none greater before it. */
double kp_select(double *values, size_t count, size_t rank);
/* The values at those two indices if they were sorted. This and the next change nothing. */
void kp_two_ranks(double out[2], const double *values, size_t count, size_t lower, size_t upper);
double kp_median(const double *values, size_t count);

/* The t that Student's distribution exceeds with probability `tail`, for a tail under 0.5. */
double kp_t_quantile(double tail, int degrees_of_freedom);

/* Clopper and Pearson's one-sided bound: the chance of an event at which so few of them, or fewer,
 * would be seen with probability `tail`. */
double kp_rate_upper_bound(size_t events, size_t trials, double tail);
