#include "runner/job/configs.h"

#include "runner/tools/tool.h"

/* KP_NOT_FOUND if the tree has none. */
static kp_status read_config(kp_config *out, const char **out_text, kp_arena *arena,
                             const job_source *source, const char *tree, kp_error *err)
{
    kp_str text;
    KP_TRY(
        repo_read_file(&text, source->objects, tree, KP_CONFIG_FILE, KP_CONFIG_LIMIT_BYTES, err));
    *out_text = text.data;
    return kp_config_parse(out, arena, text, err);
}

static kp_status check_suites(const kp_config *config, kp_error *err)
{
    if (config->suites.count == 0)
        return kp_fail(err, KP_INVALID,
                       KP_CONFIG_FILE " has no suites, so there is nothing to run");
    const tool *known;
    for (size_t i = 0; i < config->suites.count; i++)
        KP_TRY(tool_find(&known, &config->suites.items[i], err));
    return KP_OK;
}

static kp_status read_base(job_side *base, const job_side *head, kp_policy *policy,
                           kp_measurement *measurement, kp_arena *arena, const job_source *source,
                           kp_error *err)
{
    const char *text;
    kp_status status = read_config(&base->config, &text, arena, source, base->tree, err);
    if (status == KP_OK) {
        measurement->config = measurement->runs[KP_BASE].config = text;
        *policy = base->config.policy;
        const char *changed = kp_policy_differences(arena, policy, &head->config.policy);
        if (changed)
            kp_warn(&measurement->warnings, arena, "config_changed",
                    "The head changes %s in " KP_CONFIG_FILE
                    ". This report keeps to the base's; the change counts once it is merged.",
                    changed);
    }
    if ((status == KP_OK || status == KP_NOT_FOUND) && policy->overlay.count) {
        KP_TRY(repo_overlay(&base->tree, source->objects, base->tree, head->tree, &policy->overlay,
                            err));
        status = read_config(&base->config, &text, arena, source, base->tree, err);
    }
    if (status != KP_NOT_FOUND)
        return status == KP_OK ? check_suites(&base->config, err) : status;
    base->config = head->config;
    return KP_OK;
}

kp_status configs_read(job_side sides[KP_SIDES], kp_policy *out_policy, kp_measurement *measurement,
                       kp_arena *arena, const job_source *source, kp_error *err)
{
    for (kp_side side = 0; side < KP_SIDES; side++)
        sides[side] = (job_side){.side = side,
                                 .commit = measurement->runs[side].commit.sha,
                                 .tree = source->trees[side]};
    job_side *base = &sides[KP_BASE], *head = &sides[KP_HEAD];

    kp_status status =
        read_config(&head->config, &measurement->config, arena, source, head->tree, err);
    if (status == KP_NOT_FOUND)
        return kp_fail(err, KP_INVALID,
                       "the head has no " KP_CONFIG_FILE " in its top folder, which would say how "
                       "to build and run its benchmarks");
    KP_TRY(status);
    KP_TRY(check_suites(&head->config, err));
    measurement->runs[KP_HEAD].config = measurement->config;
    *out_policy = head->config.policy;
    if (!base->commit)
        return KP_OK;

    status = read_base(base, head, out_policy, measurement, arena, source, err);
    if (status != KP_INVALID)
        return status;
    measurement->runs[KP_BASE].error = kp_strdup(arena, err->message);
    return KP_OK;
}

static kp_status lend(const char **tree, kp_arena *arena, const job_source *source,
                      const char *lender, kp_error *err)
{
    repo_revision found;
    kp_commit commit;
    kp_config config;
    const char *donor, *text;
    if (read_config(&config, &text, arena, source, *tree, err) != KP_NOT_FOUND)
        return KP_OK;
    KP_TRY(repo_resolve(&found, source->names, lender, err));
    KP_TRY(repo_commit(&commit, &donor, source->names, found.sha, err));
    KP_TRY(read_config(&config, &text, arena, source, donor, err));
    *KP_PUSH(arena, &config.policy.overlay) = KP_CONFIG_FILE;
    return repo_overlay(tree, source->objects, *tree, donor, &config.policy.overlay, err);
}

kp_status configs_lend(job_source *source, kp_arena *arena, const char *lender, kp_error *err)
{
    for (kp_side side = 0; lender && side < KP_SIDES; side++) {
        kp_status status =
            source->trees[side] ? lend(&source->trees[side], arena, source, lender, err) : KP_OK;
        if (status != KP_OK && status != KP_NOT_FOUND)
            return kp_context(err, status, "borrowing from %s", lender);
    }
    return KP_OK;
}
