#include "cli/commands/upload/ci.h"

#include "cli/settings.h"
#include "cli/terminal.h"
#include "core/base/crypto.h"
#include "core/base/file.h"
#include "core/model/measurement.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

enum {
    EVENT_LIMIT_BYTES = 32 << 20,
    SUMMARY_LIMIT_BYTES = 1 << 20, /* GitHub drops the whole of a step's summary that is larger. */
};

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

static kp_status read_pull(ci_job *job, const kp_json *pull, kp_error *err)
{
    kp_fields fields = kp_fields_of(pull, err);
    job->from_fork =
        !kp_equal(text_at(pull, "head.repo.full_name"), text_at(pull, "base.repo.full_name"));
    job->pull = kp_field_int(&fields, "number", 0);
    job->head = commit_id(text_at(pull, "head.sha"));
    job->branch = job->from_fork ? NULL : text_at(pull, "head.ref");
    job->target = commit_id(text_at(pull, "base.sha"));
    job->fork_point = commit_id(text_at(pull, "merge_base")); /* Gitea and Forgejo have it. */
    job->target_branch = text_at(pull, "base.ref");
    job->title = text_at(pull, "title");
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
    job->target_branch = settings_variable("GITHUB_BASE_REF");
}

/* Its branch is gh-readonly-queue/TARGET/pr-NUMBER-COMMIT. */
static void read_merge_group(ci_job *job, kp_arena *arena, const kp_json *group)
{
    const char *target = text_at(group, "base_ref");
    const char *slash = job->branch ? strrchr(job->branch, '/') : NULL;
    const char *number = slash ? kp_after(slash, "/pr-") : NULL;
    job->target = commit_id(text_at(group, "base_sha"));
    job->target_branch = target ? kp_after(target, "refs/heads/") : NULL;
    if (!number || !kp_parse_int(&job->queued_pull,
                                 kp_str_copy(arena, (kp_str){number, strcspn(number, "-")})))
        job->queued_pull = 0;
}

static bool is_push_or_unsaid(const char *variable)
{
    return !settings_variable(variable) || kp_equal(settings_variable(variable), "push");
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
    job->is_push = is_push_or_unsaid("GITHUB_EVENT_NAME");
    const char *attempt = settings_variable("GITHUB_RUN_ATTEMPT");
    if (job->run_id && attempt)
        job->matrix_id = kp_sprintf(arena, "%s.%s", job->run_id, attempt);
    /* No variable tells the jobs of a matrix apart. */
    job->job_name = kp_sprintf(arena, "%.8s", kp_random_secret(arena));

    const kp_json *event = NULL;
    if (read_event(&event, arena, err) != KP_OK) {
        /* Its variables are those of a push to the target branch. */
        if (kp_equal(settings_variable("GITHUB_EVENT_NAME"), "pull_request_target"))
            return kp_context(err, KP_INVALID, "$GITHUB_EVENT_PATH");
        event = NULL;
    }
    job->default_branch = text_at(event, "repository.default_branch");
    const kp_json *pull = kp_json_at(event, "pull_request");
    /* Once it is merged, the job runs on the target branch. */
    if (pull && !(job->branch && is_true(arena, pull, "merged")))
        return read_pull(job, pull, err);
    if (kp_after(ref, "refs/pull/"))
        read_pull_ref(job, arena, kp_after(ref, "refs/pull/"));
    if (kp_json_at(event, "merge_group"))
        read_merge_group(job, arena, kp_json_at(event, "merge_group"));
    if (job->branch && kp_equal(job->branch, job->default_branch) &&
        !is_true(arena, event, "forced"))
        job->previous_tip = commit_id(text_at(event, "before"));
    return KP_OK;
}

static kp_status read_gitlab(ci_job *job, kp_arena *arena, kp_error *err)
{
    (void)arena;
    const char *number = settings_variable("CI_MERGE_REQUEST_IID");
    job->default_branch = settings_variable("CI_DEFAULT_BRANCH");
    job->checkout = commit_id(settings_variable("CI_COMMIT_SHA"));
    job->matrix_id = job->run_id = settings_variable("CI_PIPELINE_ID");
    job->job_name = settings_variable("CI_JOB_NAME");
    job->is_push = is_push_or_unsaid("CI_PIPELINE_SOURCE");
    if (!number) {
        job->branch = settings_variable("CI_COMMIT_BRANCH");
        job->tag = settings_variable("CI_COMMIT_TAG");
        if (job->branch && kp_equal(job->branch, job->default_branch))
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
    job->target_branch = settings_variable("CI_MERGE_REQUEST_TARGET_BRANCH_NAME");
    job->title = settings_variable("CI_MERGE_REQUEST_TITLE");
    job->from_fork = !kp_equal(settings_variable("CI_MERGE_REQUEST_SOURCE_PROJECT_ID"),
                               settings_variable("CI_MERGE_REQUEST_PROJECT_ID"));
    if (!job->from_fork)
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

size_t ci_summary_room(const ci_job *job)
{
    struct stat file;
    size_t used = strlen("\n\n");
    if (job->summary_path && stat(job->summary_path, &file) == 0)
        used += (size_t)file.st_size;
    return used < SUMMARY_LIMIT_BYTES ? SUMMARY_LIMIT_BYTES - used : 0;
}

void ci_add_to_summary(const ci_job *job, kp_str markdown)
{
    if (!job->summary_path)
        return;
    if (markdown.size > ci_summary_room(job)) {
        terminal_note("The job's summary lacks the report, as it is full.");
        return;
    }
    FILE *file = fopen(job->summary_path, "ae");
    bool written = file && fprintf(file, "\n%s\n", markdown.data) > 0;
    if (!file || fclose(file) != 0 || !written) {
        kp_error err;
        kp_error_errno(&err, "cannot write %s", job->summary_path);
        terminal_note("The job's summary lacks the report: %s.", err.message);
    }
}
