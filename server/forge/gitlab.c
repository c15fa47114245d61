#include "core/base/crypto.h"
#include "server/forge/calls.h"
#include "server/forge/gitlab_status.h"
#include "server/forge/payload.h"

#include <inttypes.h>

enum { DEVELOPER_LEVEL = 30 };

/* GitLab sends the secret itself. Comparing hashes keeps its length to ourselves. */
static kp_status verify(kp_arena *arena, const forge_delivery *delivery, const char *secret,
                        kp_error *err)
{
    const char *given = kp_properties_get(&delivery->headers, "x-gitlab-token");
    return payload_verify("X-Gitlab-Token",
                          given && *given ? kp_sha256(arena, kp_str_of(given)) : NULL,
                          kp_sha256(arena, kp_str_of(secret)), err);
}

/* A webhook and the API name the head differently, and neither gives the base branch's commit. */
static void read_merge_request(forge_pull *pull, kp_arena *arena, kp_fields *fields)
{
    *pull = (forge_pull){.number = payload_id(fields, "iid")};
    pull->title = payload_string(arena, fields, "title");
    pull->head = payload_required_commit(
        arena, fields, kp_json_at(fields->object, "sha") ? "sha" : "last_commit.id");
    pull->head_ref = payload_string(arena, fields, "source_branch");
    pull->before = payload_commit(arena, fields, "oldrev");
    pull->base_branch = kp_strdup(arena, kp_field_required(fields, "target_branch"));
    pull->fetch_ref = kp_sprintf(arena, "refs/merge-requests/%" PRId64 "/head", pull->number);
    pull->labels = payload_labels(arena, kp_field_array(fields, "labels"), "title");
    pull->updated_ms = payload_time(fields->object, "updated_at");
    const char *state = kp_field_string(fields, "state", NULL);
    pull->open = !kp_equal(state, "closed") && !kp_equal(state, "merged");
    /* A squash that is fast-forwarded has no merge commit. */
    if (kp_equal(state, "merged"))
        pull->merge_commit = payload_commit(arena, fields, "merge_commit_sha");
    if (kp_equal(state, "merged") && !pull->merge_commit)
        pull->merge_commit = payload_commit(arena, fields, "squash_commit_sha");
    pull->draft = kp_field_bool(fields, "draft", kp_field_bool(fields, "work_in_progress", false));
    pull->from_fork =
        !payload_same(arena, fields->object, "source_project_id", "target_project_id");
}

static void read_merge_request_event(forge_event *event, kp_arena *arena, kp_fields *fields,
                                     const char *action)
{
    static const char *const wanted[] = {"open", "reopen", "update", "close", "merge", NULL};
    if (!payload_wants(event, arena, action, wanted))
        return;
    if (!kp_json_at(fields->object, "object_attributes.last_commit")) {
        event->why_ignored = "the merge request has no commit";
        return;
    }
    event->kind = EVENT_PULL;
    kp_fields attributes = payload_part(fields, "object_attributes");
    read_merge_request(&event->pull, arena, &attributes);
    payload_end_part(fields, &attributes, "object_attributes");
    if (kp_json_at(fields->object, "labels"))
        event->pull.labels = payload_labels(arena, kp_field_array(fields, "labels"), "title");
    event->pull.open &= !kp_equal(action, "close") && !kp_equal(action, "merge");
}

static void read_push(forge_event *event, kp_arena *arena, kp_fields *fields, const char *action)
{
    (void)action;
    if (!payload_push(event, arena, fields, "checkout_sha"))
        return;
    forge_push *push = &event->push;
    push->default_branch = payload_string(arena, fields, "project.default_branch");
    KP_JSON_EACH (item, kp_field_array(fields, "commits")) {
        kp_fields commit = {item, fields->err, fields->status};
        if (push->head && kp_equal(kp_json_as_string(kp_json_at(item, "id")), push->head))
            push->title = payload_first_line(arena, &commit, "message");
    }
}

static void read_note(forge_event *event, kp_arena *arena, kp_fields *fields, const char *action)
{
    /* Releases that name no action send new notes only. */
    if (!payload_wants(event, arena, action, (const char *const[]){"create", "", NULL}))
        return;
    if (!kp_equal(kp_field_string(fields, "object_attributes.noteable_type", NULL),
                  "MergeRequest") ||
        kp_field_bool(fields, "object_attributes.system", false)) {
        event->why_ignored = "the note is not a person's comment on a merge request";
        return;
    }
    event->kind = EVENT_COMMENT;
    forge_comment *comment = &event->comment;
    comment->id = payload_id(fields, "object_attributes.id");
    comment->pull = payload_id(fields, "merge_request.iid");
    comment->text = kp_field_string(fields, "object_attributes.note", "");
    comment->author = kp_field_string(fields, "user.username", "");
    comment->author_id = payload_id(fields, "object_attributes.author_id");
    comment->created_ms = payload_time(fields->object, "object_attributes.created_at");
}

static void read_pipeline(forge_event *event, kp_arena *arena, kp_fields *fields,
                          const char *status)
{
    if (!payload_wants(event, arena, status,
                       (const char *const[]){"created", "pending", "running", NULL}))
        return;
    event->kind = EVENT_PIPELINE;
    event->subject.commit = payload_required_commit(arena, fields, "object_attributes.sha");
    event->subject.pull = kp_field_int(fields, "merge_request.iid", 0);
}

static kp_status parse(forge_event *out, kp_arena *arena, const forge_delivery *delivery,
                       kp_error *err)
{
    static const payload_reader readers[] = {
        {"Merge Request Hook", "object_attributes.action", read_merge_request_event},
        {"Push Hook", NULL, read_push},
        {"Tag Push Hook", NULL, read_push},
        {"Note Hook", "object_attributes.action", read_note},
        {"Pipeline Hook", "object_attributes.status", read_pipeline},
        {0},
    };
    const char *name = kp_properties_get(&delivery->headers, "x-gitlab-event");
    if (!name)
        return kp_fail(err, KP_INVALID, "X-Gitlab-Event is missing");
    /* X-Gitlab-Event-UUID will not do: events that cause each other share it. */
    return payload_parse(out, arena, readers, name,
                         kp_properties_get(&delivery->headers, "idempotency-key"), delivery->body,
                         err);
}

/* GitLab runs a line such as "/merge" as a quick action, with the rights of our token. */
static const char *without_quick_actions(kp_arena *arena, const char *text)
{
    kp_buf safe = {.arena = arena};
    for (const char *at = text; *at; at++) {
        if (*at == '/' && (at == text || at[-1] == '\n' || at[-1] == '\r'))
            kp_buf_putc(&safe, ' ');
        kp_buf_putc(&safe, *at);
    }
    return kp_buf_text(&safe);
}

static kp_status save_comment(int64_t *id, forge_client *client, kp_arena *arena, int64_t pull,
                              const char *text, kp_error *err)
{
    KP_TRY(gitlab_learn_project(client, arena, err));
    client_request edit = {
        "PUT", kp_sprintf(arena, "%s/%" PRId64, calls_comments_path(client, arena, pull), *id),
        .right = RIGHT_COMMENT};
    return calls_save_comment(id, client, arena, pull, without_quick_actions(arena, text), edit,
                              err);
}

static kp_status author_may_write(bool *out, forge_client *client, kp_arena *arena,
                                  const forge_comment *comment, kp_error *err)
{
    *out = false;
    const kp_json *reply;
    /* With "all", it counts the members of the groups above the project. */
    client_request request = {
        "GET", client_path(client, arena, "/members/all/%" PRId64, comment->author_id),
        .right = RIGHT_READ_MEMBERS};
    kp_status status = client_call(&reply, client, arena, request, err);
    if (status != KP_OK)
        return status == KP_NOT_FOUND ? KP_OK : status;
    kp_fields fields = kp_fields_of(reply, err);
    *out = kp_field_int(&fields, "access_level", 0) >= DEVELOPER_LEVEL &&
           kp_equal(kp_field_string(&fields, "state", "active"), "active") &&
           kp_equal(kp_field_string(&fields, "membership_state", "active"), "active");
    return client_replied(client, &fields);
}

static const char *api_url(kp_arena *arena, const char *given)
{
    return calls_api_url(arena, given, "/api/v4");
}

static const forge_dialect dialect = {
    .public_url = "https://gitlab.com",
    .api_url = api_url,
    .has_projects = true,
    .accept = "application/json",
    .rights =
        {
            [RIGHT_ACCOUNT] = "a valid token with the scope api",
            [RIGHT_READ_CODE] = "the scope api, and the role Reporter or above",
            [RIGHT_READ_PULLS] = "the scope api, and the role Reporter or above",
            [RIGHT_READ_MEMBERS] = "the scope api, and the role Reporter or above",
            [RIGHT_COMMENT] = "the scope api, and the role Reporter or above",
            [RIGHT_STATUS] =
                "the scope api, and the role Developer, or Maintainer on a protected branch",
        },
    .comments_path = "/merge_requests",
    .comments_name = "notes",
    .author_id = "author.id",
    .author_name = "author.username",
    .tip_commit = "commit.id",
    .tip_message = "commit.message",
    .pulls_path = "/merge_requests",
    .recent_pulls = "state=all&order_by=updated_at&sort=desc&per_page=50",
    .read_pull = read_merge_request,
    .oauth_authorize = "/oauth/authorize",
    .oauth_token = "/oauth/token",
    .oauth_scope = "read_api",
    .account_name = "username",
};

const forge forge_gitlab = {
    .name = "gitlab",
    .title = "GitLab",
    .comment_limit_bytes = 1000000,
    .has_pipelines = true,
    .dialect = &dialect,
    .verify = verify,
    .parse = parse,
    .post_check = gitlab_post_status,
    .find_comment = calls_find_comment,
    .save_comment = save_comment,
    .author_may_write = author_may_write,
    .get_pull = calls_get_pull,
    .list_pulls = calls_list_pulls,
    .list_comments = calls_list_comments,
    .get_branch = calls_get_branch,
};
