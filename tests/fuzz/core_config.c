/* kernelpace.yml, which any pull request can write. A refusal names the file, and what is accepted
 * can be run and judged by. */
#include "core/config/config.h"
#include "tests/fuzz/fuzz.h"

#include <math.h>
#include <string.h>

static void check(kp_arena *arena, const kp_config *config)
{
    const kp_policy *policy = &config->policy;
    FUZZ_CHECK(config->build_timeout_ms > 0 && policy->budget_ms > 0);
    FUZZ_CHECK(!kp_policy_differences(arena, policy, policy));
    for (size_t i = 0; i < config->suites.count; i++) {
        const kp_suite *suite = &config->suites.items[i];
        FUZZ_CHECK(suite->each ? !suite->name && !suite->run : suite->name && suite->run);
        FUZZ_CHECK(suite->tool && suite->timeout_ms > 0);
    }
    for (size_t i = 0; i < policy->overlay.count; i++) {
        const char *path = policy->overlay.items[i];
        FUZZ_CHECK(*path != '/' && !strstr(kp_sprintf(arena, "/%s/", path), "/../"));
    }
    kp_benchmark_rule rule =
        kp_policy_rule(policy, (kp_benchmark_id){"filters", "blur[type=u8]", KP_WALL_TIME});
    FUZZ_CHECK(rule.threshold > 0 && isfinite(rule.threshold));
    FUZZ_CHECK(rule.unpaired_threshold > 0 && isfinite(rule.unpaired_threshold));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    kp_arena arena = {0};
    kp_error err;
    kp_config config;
    if (kp_config_parse(&config, &arena, (kp_str){(const char *)data, size}, &err) == KP_OK)
        check(&arena, &config);
    else
        FUZZ_CHECK(strstr(err.message, KP_CONFIG_FILE));
    kp_arena_free(&arena);
    return 0;
}
