/* The work in one iteration of a benchmark, where its tool gives a rate. If the head does more or
 * less of it than the base, their times cannot be compared, but their rates can. */
#pragma once

#include "core/model/measurement.h"

typedef struct {
    double amounts[KP_SIDES];
    const char *rate_unit; /* "B/s" or "items/s"; NULL if the work did not change. */
} kp_work;

kp_work kp_work_of(const kp_result *base, const kp_result *head);
/* The head's work over the base's; 1 if it did not change. */
double kp_work_ratio(const kp_work *work);
/* A side's time as its rate if the work changed, and else as it is. */
double kp_work_shown(const kp_work *work, kp_side side, double value);
/* The head's pairs, as they would be if it did the base's work. */
kp_pairs kp_pairs_at_equal_work(kp_arena *arena, const kp_result *base, const kp_result *head);

/* Whether two results of one program give the same work, or none. */
bool kp_work_is_steady(const kp_result *one, const kp_result *other);
/* Drops the metrics that give it. */
void kp_work_forget(kp_result *result);
