/* Builds measurements for tests. */
#pragma once

#include "core/model/measurement.h"
#include "tests/unit/testing.h"

/* In place of a time: the side lacks the benchmark, skips it or fails it. */
enum { LACKS = -1, SKIPS = -2, FAILS = -3 };

static inline kp_measurement new_measurement(void)
{
    return (kp_measurement){.testbed = "bench",
                            .policy = kp_policy_default(),
                            .config = "",
                            .runs = {{.commit = {"1111111111111111111111111111111111111111", "Old",
                                                 "kernelpace", .time_ms = 1000},
                                      .branch = "main"},
                                     {.commit = {"2222222222222222222222222222222222222222", "New",
                                                 "kernelpace", .time_ms = 2000}}}};
}

/* With both times, it gets 16 pairs that show exactly their ratio. Gives the head's result. */
static inline kp_result *add_benchmark(kp_measurement *to, kp_arena *arena, const char *name,
                                       double base_ns, double head_ns)
{
    kp_result *result = NULL;
    for (kp_side side = 0; side < KP_SIDES; side++) {
        double ns = side == KP_BASE ? base_ns : head_ns;
        if (ns == LACKS)
            continue;
        result = KP_PUSH(arena, &to->runs[side].results.benchmarks);
        *result = kp_result_named(name);
        result->figures.value = *KP_PUSH(arena, &result->figures.samples) = ns;
        if (ns < 0)
            kp_result_end(result, ns == SKIPS ? KP_RESULT_SKIPPED : KP_RESULT_FAILED, "because");
    }
    REQUIRE(result, "a benchmark needs a side");
    for (int i = 0; i < 16 && base_ns >= 0 && head_ns >= 0; i++)
        *KP_PUSH(arena, &result->pairs) = kp_pair_of(&base_ns, 1, &head_ns, 1, false);
    return result;
}
