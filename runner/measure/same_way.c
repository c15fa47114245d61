#include "runner/measure/same_way.h"

static bool same_env(const kp_properties *a, const kp_properties *b)
{
    bool same = a->count == b->count;
    for (size_t i = 0; same && i < a->count; i++)
        same = kp_equal(a->items[i].value, kp_properties_get(b, a->items[i].key));
    return same;
}

void same_way_share_env(job_side sides[KP_SIDES], kp_arena *arena, const job_request *request)
{
    kp_properties both = {0};
    for (kp_side side = 0; side < KP_SIDES; side++)
        kp_properties_merge(&both, arena, &sides[side].config.env);
    sides[KP_BASE].shared_env = side_environment(arena, &sides[KP_BASE], request, &both);
    if (both.count > sides[KP_HEAD].config.env.count)
        sides[KP_HEAD].shared_env = side_environment(arena, &sides[KP_HEAD], request, &both);
}

const kp_suite *same_way_suite(kp_arena *arena, const job_side sides[KP_SIDES],
                               const kp_suite *of_base)
{
    const job_side *head = &sides[KP_HEAD];
    for (size_t i = 0; i < head->suites.count; i++) {
        const kp_suite *of_head = &head->suites.items[i];
        if (!kp_equal(of_head->name, of_base->name) || !kp_equal(of_head->tool, of_base->tool) ||
            kp_suite_only_inspects(of_head))
            continue;
        if (kp_equal(of_head->run, of_base->run) && of_head->pin == of_base->pin &&
            kp_columns_equal(of_head->columns, of_base->columns) &&
            same_env(&sides[KP_BASE].config.env, &head->config.env))
            return NULL;
        kp_suite *borrowed = KP_NEW(arena, kp_suite, 1);
        *borrowed = *of_base;
        borrowed->run = of_head->run;
        borrowed->pin = of_head->pin;
        borrowed->columns = of_head->columns;
        return borrowed;
    }
    return NULL;
}

void same_way_warn(kp_measurement *out, kp_arena *arena, const char *suite, bool base_could)
{
    if (!base_could)
        kp_warn(&out->warnings, arena, "run_differs",
                "The head changes how the suite %s is run, and the base cannot run that way. Each "
                "side ran by its own `run` and `env`, so check that they do the same work.",
                suite);
    else if (!kp_warnings_have(&out->warnings, "run_changed"))
        kp_warn(&out->warnings, arena, "run_changed",
                "The head changes `run` or `env` in " KP_CONFIG_FILE
                ". Both sides ran by the head's, so the report does not show their effect.");
}
