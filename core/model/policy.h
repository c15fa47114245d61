/* The part of kernelpace.yml that decides a verdict. It comes from the base, so that a pull request
 * cannot loosen its own gate. */
#pragma once

#include "core/model/result.h"

typedef struct {
    const char *pattern;
    double threshold, unpaired_threshold; /* 0 where the rule sets none. */
    bool ignore;
} kp_benchmark_rule;

typedef struct {
    const char *pattern;
    kp_direction better;
} kp_direction_rule;

/* Thresholds are fractions of growth in cost: 0.02 is 2% more time. */
typedef struct {
    double threshold, unpaired_threshold;
    int64_t budget_ms;
    kp_strings overlay;
    kp_strings ignore_paths; /* Patterns of files that no benchmark depends on. */
    KP_LIST(kp_benchmark_rule) rules;
    KP_LIST(kp_direction_rule) directions;
} kp_policy;

kp_policy kp_policy_default(void);
/* The first rule that matches, with the policy's thresholds where it sets none. */
kp_benchmark_rule kp_policy_rule(const kp_policy *policy, kp_benchmark_id id);
/* What the first entry with `better` that matches says; unknown if there is none. */
kp_direction kp_policy_direction(const kp_policy *policy, kp_benchmark_id id);
/* Gives each result the direction that the policy states for it, if any. */
void kp_policy_set_directions(const kp_policy *policy, kp_results *results);
/* Whether one of the patterns fits the path in the repository, or a folder that it is in. */
bool kp_paths_cover(const kp_strings *patterns, const char *path);
/* The keys of kernelpace.yml in which two policies differ, joined by commas; NULL if none. */
const char *kp_policy_differences(kp_arena *arena, const kp_policy *a, const kp_policy *b);
