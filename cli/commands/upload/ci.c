#include "cli/commands/upload/ci.h"

#include "cli/settings.h"
#include "core/base/file.h"
#include "core/model/measurement.h"

#include <string.h>

enum { EVENT_LIMIT_BYTES = 32 << 20 };

/* Forges write zeros for a commit that does not exist. */
static const char *commit_id(const char *text)
{
    return text && kp_is_sha(text) && text[strspn(text, "0")] ? text : NULL;
}

static const char *text_at(const kp_json *object, const char *path)
{
    return kp_json_as_string(kp_json_at(object, path));
}

static bool is_true(kp_arena *arena, const kp_json *object, const char *path)
{
    return kp_equal(kp_json_as_text(arena, kp_json_at(object, path)), "true");
}

static kp_status read_event(const kp_json **out, kp_arena *arena, kp_error *err)
{
    const char *path = settings_variable("GITHUB_EVENT_PATH");
    kp_str text;
    if (!path)
        return kp_fail(err, KP_INVALID, "it is not set");
    KP_TRY(kp_file_read(&text, arena, path, EVENT_LIMIT_BYTES, err));
    return kp_json_parse(out, arena, text, err);
}

static kp_status read_pull(ci_job *job, const kp_json *pull, const char *default_branch,
                           kp_error *err)
{
    kp_fields fields = kp_fields_of(pull, err);
    bool is_fork =
        !kp_equal(text_at(pull, "head.repo.full_name"), text_at(pull, "base.repo.full_name"));
    job->pull = kp_field_int(&fields, "number", 0);
    job->head = commit_id(text_at(pull, "head.sha"));
    job->branch = is_fork ? NULL : text_at(pull, "head.ref");
    job->target = commit_id(text_at(pull, "base.sha"));
    job->fork_point = commit_id(text_at(pull, "merge_base")); /* Gitea and Forgejo have it. */
    job->targets_default_branch = kp_equal(text_at(pull, "base.ref"), default_branch);
    if (job->pull <= 0 || !job->head)
        return kp_fail(err, KP_INVALID,
                       "$GITHUB_EVENT_PATH: the pull request has no number or head");
    return KP_OK;
}

/* A step that runs in a container of its own may get the variables without the event's file. */
static void read_pull_ref(ci_job *job, kp_arena *arena, const char *rest)
{
    if (!kp_parse_int(&job->pull, kp_str_copy(arena, (kp_str){rest, strcspn(rest, "/")})))
        job->pull = 0;
    job->head = job->checkout_is_merge ? NULL : job->checkout;
}

static kp_status read_actions(ci_job *job, kp_arena *arena, kp_error *err)
{
    const char *ref = settings_variable("GITHUB_REF");
    ref = ref ? ref : "";
    job->checkout = commit_id(settings_variable("GITHUB_SHA"));
    job->checkout_is_merge = kp_glob_match("refs/pull/*/merge", ref);
    job->branch = kp_after(ref, "refs/heads/");
    job->tag = kp_after(ref, "refs/tags/");
    job->run_id = settings_variable("GITHUB_RUN_ID");
    job->summary_path = settings_variable("GITHUB_STEP_SUMMARY");

    const kp_json *event = NULL;
    if (read_event(&event, arena, err) != KP_OK) {
        /* Its variables are those of a push to the target branch. */
        if (kp_equal(settings_variable("GITHUB_EVENT_NAME"), "pull_request_target"))
            return kp_context(err, KP_INVALID, "$GITHUB_EVENT_PATH");
        event = NULL;
    }
    const char *default_branch = text_at(event, "repository.default_branch");
    const kp_json *pull = kp_json_at(event, "pull_request");
    /* Once it is merged, the job runs on the target branch. */
    if (pull && !(job->branch && is_true(arena, pull, "merged")))
        return read_pull(job, pull, default_branch, err);
    if (kp_after(ref, "refs/pull/"))
        read_pull_ref(job, arena, kp_after(ref, "refs/pull/"));
    job->target = commit_id(text_at(event, "merge_group.base_sha"));
    if (job->branch && kp_equal(job->branch, default_branch) && !is_true(arena, event, "forced"))
        job->previous_tip = commit_id(text_at(event, "before"));
    return KP_OK;
}

static kp_status read_gitlab(ci_job *job, kp_arena *arena, kp_error *err)
{
    (void)arena;
    const char *number = settings_variable("CI_MERGE_REQUEST_IID");
    const char *default_branch = settings_variable("CI_DEFAULT_BRANCH");
    job->checkout = commit_id(settings_variable("CI_COMMIT_SHA"));
    job->run_id = settings_variable("CI_PIPELINE_ID");
    if (!number) {
        job->branch = settings_variable("CI_COMMIT_BRANCH");
        job->tag = settings_variable("CI_COMMIT_TAG");
        if (job->branch && kp_equal(job->branch, default_branch))
            job->previous_tip = commit_id(settings_variable("CI_COMMIT_BEFORE_SHA"));
        return KP_OK;
    }
    if (!kp_parse_int(&job->pull, number) || job->pull <= 0)
        return kp_fail(err, KP_INVALID, "$CI_MERGE_REQUEST_IID is \"%s\", not a number", number);
    /* Only merged results and merge trains name the two branches' commits. */
    const char *source = commit_id(settings_variable("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA"));
    job->head = source ? source : job->checkout;
    job->checkout_is_merge = !kp_equal(job->head, job->checkout);
    job->target = commit_id(settings_variable("CI_MERGE_REQUEST_TARGET_BRANCH_SHA"));
    job->fork_point = commit_id(settings_variable("CI_MERGE_REQUEST_DIFF_BASE_SHA"));
    if (kp_equal(settings_variable("CI_MERGE_REQUEST_SOURCE_PROJECT_ID"),
                 settings_variable("CI_MERGE_REQUEST_PROJECT_ID")))
        job->branch = settings_variable("CI_MERGE_REQUEST_SOURCE_BRANCH_NAME");
    return KP_OK;
}

kp_status ci_read(ci_job *out, kp_arena *arena, kp_error *err)
{
    /* Forgejo also sets Gitea's mark, and both set GitHub's variables. */
    static const struct {
        const char *mark, *name;
        kp_status (*read)(ci_job *job, kp_arena *arena, kp_error *err);
    } services[] = {
        {"FORGEJO_ACTIONS", "Forgejo Actions", read_actions},
        {"GITEA_ACTIONS", "Gitea Actions", read_actions},
        {"GITHUB_ACTIONS", "GitHub Actions", read_actions},
        {"GITLAB_CI", "GitLab CI", read_gitlab},
    };
    *out = (ci_job){0};
    for (size_t i = 0; i < KP_COUNT(services); i++)
        if (kp_equal(settings_variable(services[i].mark), "true")) {
            out->name = services[i].name;
            return services[i].read(out, arena, err);
        }
    return KP_OK;
}
