#include "server/service/queue/ci_results.h"

#include "core/config/config.h"
#include "server/store/projects.h"
#include "server/store/repository.h"

/* A base that does not build gives way to an ancestor, and the report says so. */
static bool has_base(const kp_measurement *sent, const char *wanted)
{
    const char *used = sent->runs[KP_BASE].commit.sha;
    bool has = kp_equal(used, wanted);
    for (size_t i = 0; wanted && used && i < sent->warnings.count; i++) {
        const kp_warning *warning = &sent->warnings.items[i];
        has |= kp_equal(warning->code, "base_fallback") && kp_equal(warning->wanted, wanted) &&
               kp_equal(warning->used, used);
    }
    return has;
}

static kp_status check_subject(const kp_measurement *sent, const job *started, kp_error *err)
{
    const kp_job_spec *spec = &started->spec;
    if (!spec->base && started->origin != ORIGIN_PUSH && started->origin != ORIGIN_API)
        return kp_fail(err, KP_INVALID, "the job was started with no base, so it can only fail");
    if (!kp_equal(sent->runs[KP_HEAD].commit.sha, spec->head) || !has_base(sent, spec->base))
        return kp_fail(err, KP_INVALID, "the results are of other commits than the job's");
    if (!kp_equal(sent->testbed, started->testbed) || !kp_equal(sent->filter, spec->filter))
        return kp_fail(err, KP_INVALID, "the results have another testbed or filter than the job");
    return KP_OK;
}

static kp_status check_unaffected(const kp_results *results, kp_sparing allowed, kp_error *err)
{
    static const kp_sparing needs[] = {[KP_AFFECTED] = KP_SPARE_NOTHING,
                                       [KP_UNAFFECTED_BY_PATHS] = KP_SPARE_SUITES,
                                       [KP_UNAFFECTED_BY_INPUTS] = KP_SPARE_SUITES,
                                       [KP_UNAFFECTED_BY_REACH] = KP_SPARE_BENCHMARKS,
                                       [KP_UNGUARDED] = KP_SPARE_BENCHMARKS};
    for (size_t i = 0; i < results->benchmarks.count; i++)
        if (needs[results->benchmarks.items[i].unaffected] > allowed)
            return kp_fail(err, KP_INVALID,
                           "the results leave out \"%s\" as unaffected, which this job may not",
                           results->benchmarks.items[i].id.name);
    return KP_OK;
}

/* `*out_whose` is NULL if it is the base's own. */
static kp_status find_config(const char **out, const char **out_whose, lineage in,
                             const kp_job_spec *spec, kp_error *err)
{
    const char *branches[] = {spec->base_branch, NULL};
    *out_whose = NULL;
    KP_TRY(store_commit_config(out, in.txn, in.project_id, spec->base, err));
    KP_TRY(store_project_default_branch(&branches[1], in.txn, in.project_id, err));
    for (size_t i = 0; !*out && i < KP_COUNT(branches); i++) {
        KP_TRY(store_branch_config(out, in.txn, in.project_id, branches[i], spec->head, err));
        *out_whose = *out ? kp_sprintf(in.arena, "the newest one that it has of %s", branches[i])
                          : "the defaults";
    }
    *out = *out ? *out : "";
    return KP_OK;
}

kp_status ci_results_vet(kp_measurement *sent, lineage in, const job *started, kp_error *err)
{
    const char *config, *whose;
    kp_policy ours, theirs;
    KP_TRY(check_subject(sent, started, err));
    KP_TRY(find_config(&config, &whose, in, &started->spec, err));
    KP_TRY(kp_policy_read(&ours, in.arena, kp_str_of(config), err));
    KP_TRY(kp_policy_read(&theirs, in.arena, kp_str_of(sent->config), err));
    const char *differences = kp_policy_differences(in.arena, &ours, &theirs);
    if (differences)
        kp_warn(&sent->warnings, in.arena, "policy_replaced",
                "A CI job cannot set the policy, so the server judged by %s. That differs from the "
                "job's " KP_CONFIG_FILE " in %s.",
                whose ? whose : "the one that it has of the base", differences);

    /* What another policy's path rules left out, ours might not. */
    kp_sparing allowed = differences ? KP_SPARE_NOTHING : started->spec.sparing;
    for (kp_side side = 0; side < KP_SIDES; side++) {
        KP_TRY(check_unaffected(&sent->runs[side].results, allowed, err));
        sent->runs[side].config = NULL;
    }
    sent->config = config;
    sent->runs[KP_BASE].branch = started->spec.base_branch;
    sent->runs[KP_HEAD].branch = started->spec.head_branch;
    return KP_OK;
}
