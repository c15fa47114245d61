#include "core/compare/environment.h"

#include <ctype.h>
#include <string.h>

#define TESTBED "testbed"

/* These describe the moment, the machine's identity or the code under test. */
static bool may_differ(const char *key)
{
    return kp_after(key, "host.") || kp_after(key, "state.") || kp_after(key, "build.");
}

kp_differences kp_environment_differences(kp_arena *arena, const kp_properties *base,
                                          const kp_properties *head)
{
    kp_differences found = {0};
    for (size_t i = 0; i < base->count; i++) {
        const kp_property *before = &base->items[i];
        const char *after = kp_properties_get(head, before->key);
        if (after && !may_differ(before->key) && !kp_equal(before->value, after))
            *KP_PUSH(arena, &found) = (kp_difference){before->key, before->value, after};
    }
    return found;
}

kp_differences kp_measurement_differences(kp_arena *arena, const kp_measurement *measurement)
{
    const kp_run *runs = measurement->runs;
    kp_differences found = kp_environment_differences(arena, &runs[KP_BASE].results.environment,
                                                      &runs[KP_HEAD].results.environment);
    if (measurement->base_testbed && kp_mismatch_of(arena, &found) == KP_SAME_ENVIRONMENT)
        *KP_PUSH(arena, &found) =
            (kp_difference){TESTBED, measurement->base_testbed, measurement->testbed};
    return found;
}

static const char *past_number(const char *text)
{
    return text + strspn(text, "0123456789");
}

/* Just after the first "MAJOR.MINOR", or NULL. */
static const char *end_of_minor(const char *version)
{
    for (const char *at = version; *at; at++)
        if (isdigit((unsigned char)at[0]) && at[1] == '.' && isdigit((unsigned char)at[2]))
            return past_number(at + 2);
    return NULL;
}

static const char *up_to_minor(kp_arena *arena, const char *version)
{
    const char *end = end_of_minor(version);
    return end ? kp_str_copy(arena, (kp_str){version, (size_t)(end - version)}) : version;
}

const char *kp_release_of(kp_arena *arena, const char *version)
{
    const char *variant = strchr(version, '+');
    if (!variant || !end_of_minor(version) || variant < end_of_minor(version))
        return up_to_minor(arena, version);
    return kp_sprintf(arena, "%s%.*s", up_to_minor(arena, version), (int)strcspn(variant, " "),
                      variant);
}

static bool is_hardware(const char *key)
{
    static const char *const settings[] = {"gpu.driver",  "gpu.compute_mode", "cpu.governor",
                                           "cpu.scaling", "cpu.simulator",    NULL};
    bool is_of_a_chip = kp_after(key, "gpu.") || kp_after(key, "cpu.");
    return kp_equal(key, TESTBED) || (is_of_a_chip && kp_word_index(key, settings) < 0);
}

kp_mismatch kp_mismatch_of(kp_arena *arena, const kp_differences *differences)
{
    kp_mismatch mismatch = KP_SAME_ENVIRONMENT;
    for (size_t i = 0; i < differences->count; i++) {
        const kp_difference *field = &differences->items[i];
        if (is_hardware(field->key))
            return KP_OTHER_HARDWARE;
        bool is_system_patch =
            kp_after(field->key, "os.") &&
            kp_equal(up_to_minor(arena, field->base), up_to_minor(arena, field->head));
        if (!is_system_patch)
            mismatch = KP_OTHER_SOFTWARE;
    }
    return mismatch;
}
