#include "core/model/policy.h"

#include <math.h>

kp_policy kp_policy_default(void)
{
    return (kp_policy){.threshold = 0.02, .unpaired_threshold = 0.10, .budget_ms = 15 * 60000};
}

kp_benchmark_rule kp_policy_rule(const kp_policy *policy, kp_benchmark_id id)
{
    kp_benchmark_rule rule = {0};
    for (size_t i = 0; i < policy->rules.count && !rule.pattern; i++)
        if (kp_pattern_matches(policy->rules.items[i].pattern, id))
            rule = policy->rules.items[i];
    /* A threshold that was loosened for pairs is no tighter without them. */
    if (rule.unpaired_threshold == 0)
        rule.unpaired_threshold = fmax(rule.threshold, policy->unpaired_threshold);
    if (rule.threshold == 0)
        rule.threshold = policy->threshold;
    return rule;
}

kp_direction kp_policy_direction(const kp_policy *policy, kp_benchmark_id id)
{
    for (size_t i = 0; i < policy->directions.count; i++) {
        const kp_direction_rule *rule = &policy->directions.items[i];
        if (kp_pattern_matches(rule->pattern, id))
            return rule->better;
    }
    return KP_DIRECTION_UNKNOWN;
}

void kp_policy_set_directions(const kp_policy *policy, kp_results *results)
{
    for (size_t i = 0; i < results->benchmarks.count; i++) {
        kp_direction stated = kp_policy_direction(policy, results->benchmarks.items[i].id);
        if (stated)
            kp_result_set_direction(&results->benchmarks.items[i], stated);
    }
}

static bool same_directions(const kp_policy *a, const kp_policy *b)
{
    bool same = a->directions.count == b->directions.count;
    for (size_t i = 0; same && i < a->directions.count; i++) {
        const kp_direction_rule *x = &a->directions.items[i], *y = &b->directions.items[i];
        same = kp_equal(x->pattern, y->pattern) && x->better == y->better;
    }
    return same;
}

static bool same_overlay(const kp_policy *a, const kp_policy *b)
{
    bool same = a->overlay.count == b->overlay.count;
    for (size_t i = 0; same && i < a->overlay.count; i++)
        same = kp_equal(a->overlay.items[i], b->overlay.items[i]);
    return same;
}

static bool same_rules(const kp_policy *a, const kp_policy *b)
{
    bool same = a->rules.count == b->rules.count;
    for (size_t i = 0; same && i < a->rules.count; i++) {
        const kp_benchmark_rule *x = &a->rules.items[i], *y = &b->rules.items[i];
        same = kp_equal(x->pattern, y->pattern) && x->threshold == y->threshold &&
               x->unpaired_threshold == y->unpaired_threshold && x->ignore == y->ignore;
    }
    return same;
}

const char *kp_policy_differences(kp_arena *arena, const kp_policy *a, const kp_policy *b)
{
    const struct {
        const char *key;
        bool same;
    } keys[] = {
        {"threshold", a->threshold == b->threshold},
        {"unpaired_threshold", a->unpaired_threshold == b->unpaired_threshold},
        {"budget", a->budget_ms == b->budget_ms},
        {"overlay", same_overlay(a, b)},
        {"benchmarks", same_rules(a, b) && same_directions(a, b)},
    };
    kp_buf list = {.arena = arena};
    for (size_t i = 0; i < KP_COUNT(keys); i++)
        if (!keys[i].same)
            kp_buf_printf(&list, "%s%s", list.size ? ", " : "", keys[i].key);
    return list.data;
}
