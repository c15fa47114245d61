#include "runner/measure/pace.h"

#include <math.h>

static const double least_weight = 20, calls_in_a_run = 8, clearly_different = 2;
static const double usual_pair_ms = 60000, start_ups_in_a_pair = 5;

double pace_weight(const kp_result *result)
{
    bool is_time = kp_result_is_time(result) && result->figures.value > 0;
    return least_weight + (is_time ? calls_in_a_run * result->figures.value / 1e6 : 0);
}

void pace_observe(pace *known, double weight, double ms)
{
    double last = known->latest.weight;
    if (fmax(weight, last) > clearly_different * fmin(weight, last))
        known->other = known->latest;
    known->latest = (pace_point){weight, ms};
}

/* The line goes through the latest point. Until there is another, it goes through zero as well. */
double pace_predict_ms(const pace *known, double weight)
{
    pace_point latest = known->latest, other = known->other;
    if (latest.weight == 0)
        return 0;
    double slope = latest.ms / latest.weight;
    if (other.weight != latest.weight)
        slope = fmin(slope, fmax(0, (latest.ms - other.ms) / (latest.weight - other.weight)));
    return latest.ms + slope * (weight - latest.weight);
}

double pace_longest_pair_ms(const pace *known, int64_t timeout_ms)
{
    double start_up_ms = pace_predict_ms(known, 0);
    /* A pair is two processes, so this leaves each half of its time-out. */
    double safe_ms = start_up_ms / 2 + (double)timeout_ms;
    return fmin(fmax(usual_pair_ms, start_ups_in_a_pair * start_up_ms), safe_ms);
}
