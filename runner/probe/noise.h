/* How steadily this machine's CPU does the same work. */
#pragma once

#include <stddef.h>

/* Times one short computation over and over, for about half a second, and gives noise_spread. */
double noise_measure(void);
/* The range of the middle 80% of the times, as a share of their median. It sorts them. */
double noise_spread(double *times, size_t count);
