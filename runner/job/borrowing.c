#include "runner/job/borrowing.h"

#include "runner/job/configs.h"

#define WORKING_TREE "the working tree"

/* The nearest in history first. */
static kp_strings list_lenders(kp_arena *arena, const job_source *source,
                               const kp_measurement *measurement, const job_request *request)
{
    const kp_job_spec *spec = &request->spec;
    bool is_pair = spec->kind == KP_JOB_PAIR;
    const char *main_branch = repo_default_branch(source->names);
    const char *const names[] = {
        is_pair ? measurement->runs[KP_BASE].commit.sha : NULL,
        is_pair ? spec->base_branch : NULL,
        is_pair ? spec->base : NULL,
        spec->config_from,
        request->local && spec->head ? WORKING_TREE : NULL,
        main_branch,
        main_branch ? kp_sprintf(arena, "origin/%s", main_branch) : NULL,
    };
    kp_strings lenders = {0};
    for (size_t i = 0; i < KP_COUNT(names); i++)
        if (names[i])
            *KP_PUSH(arena, &lenders) = names[i];
    return lenders;
}

/* KP_NOT_FOUND if the lender does not exist, or has no file. */
static kp_status borrow(const char **tree, kp_arena *arena, const job_source *source,
                        const job_request *request, const char *lender, kp_error *err)
{
    const char *donor, *text;
    if (!kp_equal(lender, WORKING_TREE)) {
        repo_revision found;
        kp_commit commit;
        KP_TRY(repo_resolve(&found, source->names, lender, err));
        KP_TRY(source_commit(&commit, &donor, source, request, found.sha, err));
    } else if (repo_snapshot(&donor, source->objects, source->names, err) != KP_OK) {
        return KP_NOT_FOUND;
    }
    kp_config config;
    KP_TRY(configs_read_file(&config, &text, arena, source, donor, err));
    *KP_PUSH(arena, &config.policy.overlay) = KP_CONFIG_FILE;
    return repo_overlay(tree, source->objects, *tree, donor, &config.policy.overlay, err);
}

kp_status borrow_configs(job_source *source, kp_measurement *measurement, kp_arena *arena,
                         const job_request *request, kp_error *err)
{
    kp_strings lenders = list_lenders(arena, source, measurement, request);
    /* A pair's base takes the head's, so that the two agree. */
    for (kp_side side = request->spec.kind == KP_JOB_PAIR ? KP_HEAD : KP_BASE; side < KP_SIDES;
         side++) {
        const char **tree = &source->trees[side];
        kp_status status = *tree && !configs_exist_in(source, *tree) ? KP_NOT_FOUND : KP_OK;
        for (size_t i = 0; status == KP_NOT_FOUND && i < lenders.count; i++) {
            const char *lender = lenders.items[i];
            status = borrow(tree, arena, source, request, lender, err);
            if (status != KP_OK && status != KP_NOT_FOUND)
                return kp_context(err, status, "borrowing from %s", lender);
            if (status == KP_OK && request->spec.kind == KP_JOB_PAIR)
                kp_warn(&measurement->warnings, arena, "config_borrowed",
                        "The head has no " KP_CONFIG_FILE ", so it was measured by that of %.*s.",
                        kp_is_sha(lender) ? 7 : 200, lender);
        }
    }
    return KP_OK;
}
