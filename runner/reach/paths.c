#include "runner/reach/paths.h"

kp_status change_find(job_change *out, const kp_measurement *measurement, const job_source *source,
                      kp_sparing asked, kp_error *err)
{
    const kp_run *base = &measurement->runs[KP_BASE];
    *out = (job_change){0};
    if (!base->commit.sha || base->error)
        return KP_OK;
    KP_TRY(repo_changed_paths(&out->paths, source->objects, source->trees[KP_BASE],
                              source->trees[KP_HEAD], err));
    /* Equal trees are compared only to see the noise, or to try the service. */
    if (out->paths.count == 0)
        return KP_OK;
    /* With the same file on both sides, the head's rules are the base's. */
    for (size_t i = 0; i < out->paths.count; i++)
        if (kp_equal(out->paths.items[i], KP_CONFIG_FILE))
            return KP_OK;
    out->sparing = asked;
    return KP_OK;
}

const char *change_spares_suite(const job_change *change, const kp_config *config,
                                const kp_suite *suite)
{
    if (change->sparing == KP_SPARE_NOTHING)
        return NULL;
    const char *reason = "every changed file is in ignore_paths";
    for (size_t i = 0; i < change->paths.count; i++) {
        if (kp_paths_cover(&config->policy.ignore_paths, change->paths.items[i]))
            continue;
        if (suite->paths.count == 0 || kp_paths_cover(&suite->paths, change->paths.items[i]))
            return NULL;
        reason = "no changed file is in its suite's paths";
    }
    return reason;
}

void change_leave_out_suites(const job_change *change, job_side *side, kp_measurement *out,
                             kp_arena *arena)
{
    kp_suites kept = {0};
    for (size_t i = 0; i < side->suites.count; i++) {
        const kp_suite *suite = &side->suites.items[i];
        const char *reason = change_spares_suite(change, &side->config, suite);
        if (!reason) {
            *KP_PUSH(arena, &kept) = *suite;
            continue;
        }
        kp_result whole = kp_result_of_whole_suite(arena, suite->name ? suite->name : suite->each);
        kp_result_spare(&whole, KP_UNAFFECTED_BY_PATHS, reason);
        for (kp_side each = 0; out && each < KP_SIDES; each++)
            *KP_PUSH(arena, &out->runs[each].results.benchmarks) = whole;
    }
    side->suites = kept;
}
