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

bool kp_paths_cover(const kp_strings *patterns, const char *path)
{
    kp_arena scratch = {0};
    bool covered = false;
    for (size_t i = 0; !covered && i < patterns->count; i++)
        covered = kp_glob_match(patterns->items[i], path) ||
                  kp_glob_match(kp_sprintf(&scratch, "%s/*", patterns->items[i]), path);
    kp_arena_free(&scratch);
    return covered;
}

static bool same_paths(const kp_strings *a, const kp_strings *b)
{
    bool same = a->count == b->count;
    for (size_t i = 0; same && i < a->count; i++)
        same = kp_equal(a->items[i], b->items[i]);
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
        {"overlay", same_paths(&a->overlay, &b->overlay)},
        {"ignore_paths", same_paths(&a->ignore_paths, &b->ignore_paths)},
        {"benchmarks", same_rules(a, b) && same_directions(a, b)},
    };
    kp_buf list = {.arena = arena};
    for (size_t i = 0; i < KP_COUNT(keys); i++)
        if (!keys[i].same)
            kp_buf_printf(&list, "%s%s", list.size ? ", " : "", keys[i].key);
    return list.data;
}
