#include "core/base/crypto.h"
#include "server/forge/calls.h"
#include "server/forge/github_app.h"
#include "server/forge/github_style.h"
#include "server/forge/payload.h"

#include <stdlib.h>
#include <string.h>

enum { DESCRIPTION_LIMIT_CHARACTERS = 140 };

static kp_status verify(kp_arena *arena, const forge_delivery *delivery, const char *secret,
                        kp_error *err)
{
    return payload_verify(
        "X-Hub-Signature-256", kp_properties_get(&delivery->headers, "x-hub-signature-256"),
        kp_sprintf(arena, "sha256=%s", kp_hmac_sha256(arena, secret, delivery->body)), err);
}

static void read_pull_event(forge_event *event, kp_arena *arena, kp_fields *fields,
                            const char *action)
{
    static const char *const wanted[] = {
        "opened",    "reopened",         "synchronize",        "edited", "labeled",
        "unlabeled", "ready_for_review", "converted_to_draft", "closed", NULL};
    if (payload_wants(event, arena, action, wanted))
        github_style_pull_event(event, forge_github.dialect, arena, fields);
}

/* A queue's branch is gh-readonly-queue/BASE/pr-NUMBER-COMMIT. */
static int64_t queued_pull(const char *ref)
{
    const char *slash = strrchr(ref, '/');
    const char *digits = slash ? kp_after(slash, "/pr-") : NULL;
    size_t count = digits ? strspn(digits, "0123456789") : 0;
    return count && count < 16 ? strtoll(digits, NULL, 10) : 0;
}

static void read_merge_group(forge_event *event, kp_arena *arena, kp_fields *fields,
                             const char *action)
{
    if (!payload_wants(event, arena, action,
                       (const char *const[]){"checks_requested", "destroyed", NULL}))
        return;
    event->kind = EVENT_MERGE_GROUP;
    forge_merge_group *group = &event->group;
    group->head = payload_required_commit(arena, fields, "merge_group.head_sha");
    group->base = payload_required_commit(arena, fields, "merge_group.base_sha");
    const char *base_ref = kp_field_required(fields, "merge_group.base_ref");
    const char *head_ref = kp_field_required(fields, "merge_group.head_ref");
    group->base_branch =
        kp_after(base_ref, "refs/heads/") ? kp_after(base_ref, "refs/heads/") : base_ref;
    group->fetch_ref =
        kp_after(head_ref, "refs/") ? head_ref : kp_sprintf(arena, "refs/heads/%s", head_ref);
    group->title = payload_first_line(arena, fields, "merge_group.head_commit.message");
    group->pull = queued_pull(head_ref);
    group->withdrawn = kp_equal(action, "destroyed");
}

/* Only an App's own webhook gets these, and a suite is all the checks of one App. */
static void read_rerun(forge_event *event, kp_arena *arena, kp_fields *fields, const char *action)
{
    if (!payload_wants(event, arena, action, (const char *const[]){"rerequested", NULL}))
        return;
    const char *name = kp_field_string(fields, "check_run.name", NULL);
    if (name && !kp_equal(name, FORGE_CHECK_NAME)) {
        event->why_ignored = "the check run is not ours";
        return;
    }
    event->kind = EVENT_RERUN;
    event->subject.commit = payload_required_commit(
        arena, fields, name ? "check_run.head_sha" : "check_suite.head_sha");
}

static kp_status parse(forge_event *out, kp_arena *arena, const forge_delivery *delivery,
                       kp_error *err)
{
    static const payload_reader readers[] = {
        {"pull_request", "action", read_pull_event},
        {"push", NULL, github_style_push_event},
        {"merge_group", "action", read_merge_group},
        {"check_run", "action", read_rerun},
        {"check_suite", "action", read_rerun},
        {"issue_comment", "action", github_style_comment_event},
        {0},
    };
    const char *name = kp_properties_get(&delivery->headers, "x-github-event");
    if (!name)
        return kp_fail(err, KP_INVALID, "X-GitHub-Event is missing");
    return payload_parse(out, arena, readers, name,
                         kp_properties_get(&delivery->headers, "x-github-delivery"), delivery->body,
                         err);
}

/* GitHub refuses a description that holds a character of four bytes. */
static const char *description_of(kp_arena *arena, const char *text)
{
    kp_buf narrow = {.arena = arena};
    for (kp_str rest = kp_str_of(kp_printable(arena, kp_str_of(text), false)); rest.size;) {
        size_t size = kp_utf8_size(rest);
        kp_buf_append(&narrow, size == 4 ? kp_str_of("\xef\xbf\xbd") : (kp_str){rest.data, size});
        rest = (kp_str){rest.data + size, rest.size - size};
    }
    return client_cut(arena, kp_buf_text(&narrow), SIZE_MAX, DESCRIPTION_LIMIT_CHARACTERS);
}

static kp_status post_check(forge_client *client, kp_arena *arena, const forge_check *check,
                            kp_error *err)
{
    return (client->app_id ? github_app_post_check : github_style_post_status)(
        client, arena, check, description_of(arena, check->description), err);
}

/* GitHub's own hosts have the API on a host beside them, and Enterprise Server under a path. */
static const char *api_url(kp_arena *arena, const char *given)
{
    const char *host = strstr(given, "//") + 2;
    if (strchr(host, '/') || kp_after(host, "api.") || kp_url_is_loopback(given))
        return given;
    if (kp_equal(host, "github.com") || kp_ends_with(host, ".ghe.com"))
        return kp_sprintf(arena, "https://api.%s", host);
    return calls_api_url(arena, given, "/api/v3");
}

static const forge_dialect dialect = {
    .public_url = "https://api.github.com",
    .api_url = api_url,
    .sign_in_as_app = github_app_sign_in,
    .accept = "application/vnd.github+json",
    .rights =
        {
            [RIGHT_ACCOUNT] = "a valid personal access token",
            [RIGHT_READ_CODE] = "the permission \"Contents: read\" on the repository",
            [RIGHT_READ_PULLS] = "the permission \"Pull requests: read\" on the repository",
            [RIGHT_READ_MEMBERS] =
                "the permission \"Metadata: read\", and write access to the repository",
            [RIGHT_COMMENT] = "the permission \"Pull requests: write\" on the repository",
            [RIGHT_STATUS] = "the permission \"Commit statuses: write\" on the repository",
            [RIGHT_CHECK_RUN] = "the permission \"Checks: write\" on the repository",
            [RIGHT_APP] =
                "the App's id and key, a true clock, and the App installed on the repository",
        },
    .comments_path = "/issues",
    .comments_name = "comments",
    .author_id = "user.id",
    .author_name = "user.login",
    .tip_commit = "commit.sha",
    .tip_message = "commit.commit.message",
    .pulls_path = "/pulls",
    .recent_pulls = "state=all&sort=updated&direction=desc&per_page=50",
    .read_pull = github_style_read_pull,
    .oauth_authorize = "/login/oauth/authorize",
    .oauth_token = "/login/oauth/access_token",
    .oauth_scope = "repo", /* No narrower one sees a private repository. An App has no scopes. */
    .account_name = "login",
};

const forge forge_github = {
    .name = "github",
    .title = "GitHub",
    .comment_limit_bytes = 65536,
    .writes_a_minute = 80,
    .dialect = &dialect,
    .verify = verify,
    .parse = parse,
    .post_check = post_check,
    .find_comment = calls_find_comment,
    .save_comment = github_style_save_comment,
    .author_may_write = github_style_author_may_write,
    .get_pull = calls_get_pull,
    .list_pulls = calls_list_pulls,
    .list_comments = calls_list_comments,
    .get_branch = calls_get_branch,
};
