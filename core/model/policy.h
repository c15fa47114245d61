/* The part of kernelpace.yml that decides a verdict. It comes from the base, so that a pull request
 * cannot loosen its own gate. */
#pragma once

#include "core/base/str.h"

typedef struct {
    const char *pattern;
    double threshold, unpaired_threshold; /* 0 where the rule sets none. */
    bool ignore;
} kp_benchmark_rule;

/* Thresholds are fractions: 0.02 is 2%. */
typedef struct {
    double threshold, unpaired_threshold;
    int64_t budget_ms;
    kp_strings overlay;
    KP_LIST(kp_benchmark_rule) rules;
} kp_policy;

kp_policy kp_policy_default(void);
/* The first rule that matches, with the policy's thresholds where it sets none. */
kp_benchmark_rule kp_policy_rule(const kp_policy *policy, const char *suite, const char *name);
/* The keys of kernelpace.yml in which two policies differ, joined by commas; NULL if none. */
const char *kp_policy_differences(kp_arena *arena, const kp_policy *a, const kp_policy *b);
