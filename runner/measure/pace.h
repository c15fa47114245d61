/* Predicts how long a pair of a suite's processes will take: a start-up, and then a time in
 * proportion to the weight of its benchmarks. Zeroed, it knows nothing and predicts no time. */
#pragma once

#include "core/model/result.h"

typedef struct {
    double weight, ms;
} pace_point;

typedef struct {
    pace_point latest;
    pace_point other; /* The latest with a clearly different weight. */
} pace;

/* Roughly the milliseconds that a short run of the benchmark takes. */
double pace_weight(const kp_result *result);
void pace_observe(pace *known, double weight, double ms);
double pace_predict_ms(const pace *known, double weight);
/* How long a pair should last at most: so short that the machine drifts little between its sides,
 * and that neither nears `timeout_ms`, but long beside the start-up. */
double pace_longest_pair_ms(const pace *known, int64_t timeout_ms);
