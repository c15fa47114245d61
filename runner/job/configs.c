#include "runner/job/configs.h"

#include "runner/tools/tool.h"

kp_status configs_read_file(kp_config *out, const char **out_text, kp_arena *arena,
                            const job_source *source, const char *tree, kp_error *err)
{
    kp_str text;
    KP_TRY(
        repo_read_file(&text, source->objects, tree, KP_CONFIG_FILE, KP_CONFIG_LIMIT_BYTES, err));
    *out_text = text.data;
    return kp_config_parse(out, arena, text, err);
}

bool configs_exist_in(const job_source *source, const char *tree)
{
    kp_str text;
    kp_error unread;
    return repo_read_file(&text, source->objects, tree, KP_CONFIG_FILE, KP_CONFIG_LIMIT_BYTES,
                          &unread) != KP_NOT_FOUND;
}

kp_status configs_check_suites(const kp_config *config, kp_error *err)
{
    if (config->suites.count == 0)
        return kp_fail(err, KP_INVALID,
                       KP_CONFIG_FILE " has no suites, so there is nothing to run");
    const tool *known;
    for (size_t i = 0; i < config->suites.count; i++)
        KP_TRY(tool_find(&known, &config->suites.items[i], err));
    return KP_OK;
}

static kp_status read_base(job_side *base, const job_side *head, kp_measurement *measurement,
                           kp_arena *arena, const job_source *source, kp_error *err)
{
    kp_policy *policy = &measurement->policy;
    const char *text;
    kp_status status = configs_read_file(&base->config, &text, arena, source, base->tree, err);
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
    kp_strings taken = {0};
    for (size_t i = 0; i < policy->overlay.count; i++)
        *KP_PUSH(arena, &taken) = policy->overlay.items[i];
    /* With the head's file comes what that pins. */
    for (size_t i = 0; status == KP_NOT_FOUND && i < head->config.benchmark_repositories.count; i++)
        *KP_PUSH(arena, &taken) = head->config.benchmark_repositories.items[i].path;
    if ((status == KP_OK || status == KP_NOT_FOUND) && taken.count) {
        KP_TRY(repo_overlay(&base->tree, source->objects, base->tree, head->tree, &taken, err));
        status = configs_read_file(&base->config, &text, arena, source, base->tree, err);
    }
    if (status != KP_NOT_FOUND)
        return status == KP_OK ? configs_check_suites(&base->config, err) : status;
    base->config = head->config;
    return KP_OK;
}

kp_status configs_read_head(job_side *head, kp_measurement *measurement, kp_arena *arena,
                            const job_source *source, kp_error *err)
{
    kp_run *run = &measurement->runs[KP_HEAD];
    head->commit = run->commit.sha;
    head->tree = source->trees[KP_HEAD];
    kp_status status =
        configs_read_file(&head->config, &run->config, arena, source, head->tree, err);
    if (status == KP_NOT_FOUND)
        return kp_fail(err, KP_INVALID,
                       "the head has no " KP_CONFIG_FILE " in its top folder, and neither the base "
                       "nor the default branch has one to lend; write one with kernelpace init%s",
                       source->project ? ", or set the project's default branch" : "");
    KP_TRY(status);
    head->config_text = run->config;
    return configs_check_suites(&head->config, err);
}

kp_status configs_read_base(job_side sides[KP_SIDES], kp_measurement *measurement, kp_arena *arena,
                            const job_source *source, kp_error *err)
{
    job_side *base = &sides[KP_BASE];
    kp_run *run = &measurement->runs[KP_BASE];
    base->commit = run->commit.sha;
    base->tree = source->trees[KP_BASE];
    base->suites = (kp_suites){0};
    measurement->config = measurement->runs[KP_HEAD].config;
    measurement->policy = sides[KP_HEAD].config.policy;
    if (!base->commit)
        return KP_OK;

    kp_status status = read_base(base, &sides[KP_HEAD], measurement, arena, source, err);
    if (status != KP_INVALID)
        return status;
    run->error = kp_strdup(arena, err->message);
    return KP_OK;
}
