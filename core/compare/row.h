/* Judges one benchmark. */
#pragma once

#include "core/compare/acceptance.h"
#include "core/compare/environment.h"
#include "core/model/policy.h"

/* The rule for a benchmark that both sides measured. The runner stops by the same one. */
kp_rule kp_rule_for(const kp_quantiles *quantiles, double threshold, const kp_result *base,
                    const kp_result *head);

/* NULL if the two results of a paired job can be compared. */
const char *kp_why_incomparable(kp_arena *arena, const kp_result *base, const kp_result *head);

/* What all rows of a measurement are judged by. */
typedef struct {
    const kp_policy *policy;
    size_t compared;
    kp_quantiles quantiles;
    double *unpaired_quantiles; /* See kp_unpaired_case. */
    kp_mismatch mismatch;
    kp_accepted accepted;
} kp_judging;

/* Fills in a row whose `measurement`, `sides` and `benchmark` are set. */
void kp_row_judge(kp_row *row, kp_arena *arena, const kp_judging *judging);
