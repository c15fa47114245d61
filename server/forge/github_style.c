#include "server/forge/github_style.h"

#include "server/forge/calls.h"
#include "server/forge/payload.h"

#include <inttypes.h>

/* A deleted fork's repository is null, and whatever does not show itself to be ours is a fork. */
static bool is_from_fork(kp_arena *arena, const kp_json *pull)
{
    if (kp_json_at(pull, "base.repo_id"))
        return !payload_same(arena, pull, "head.repo_id", "base.repo_id");
    if (kp_json_at(pull, "base.repo.id"))
        return !payload_same(arena, pull, "head.repo.id", "base.repo.id");
    return !payload_same(arena, pull, "head.repo.full_name", "base.repo.full_name");
}

void github_style_read_pull(forge_pull *pull, kp_arena *arena, kp_fields *fields)
{
    *pull = (forge_pull){.number = payload_id(fields, "number")};
    pull->title = payload_string(arena, fields, "title");
    pull->head = payload_required_commit(arena, fields, "head.sha");
    pull->head_ref = payload_string(arena, fields, "head.ref");
    pull->base = payload_commit(arena, fields, "base.sha");
    pull->base_branch = kp_strdup(arena, kp_field_required(fields, "base.ref"));
    pull->fetch_ref = kp_sprintf(arena, "refs/pull/%" PRId64 "/head", pull->number);
    pull->labels = payload_labels(arena, kp_field_array(fields, "labels"), "name");
    pull->updated_ms = payload_time(fields->object, "updated_at");
    pull->open = !kp_equal(kp_field_string(fields, "state", NULL), "closed");
    /* Until then, GitHub gives a trial merge here. */
    if (kp_json_at(fields->object, "merged_at"))
        pull->merge_commit = payload_commit(arena, fields, "merge_commit_sha");
    pull->draft = kp_field_bool(fields, "draft", false);
    pull->from_fork = is_from_fork(arena, fields->object);
}

void github_style_pull_event(forge_event *event, const forge_dialect *dialect, kp_arena *arena,
                             kp_fields *fields)
{
    event->kind = EVENT_PULL;
    kp_fields pull = payload_part(fields, "pull_request");
    dialect->read_pull(&event->pull, arena, &pull);
    payload_end_part(fields, &pull, "pull_request");
    event->pull.before = payload_commit(arena, fields, "before");
    event->pull.open &= !kp_equal(kp_field_string(fields, "action", NULL), "closed");
}

void github_style_push_event(forge_event *event, kp_arena *arena, kp_fields *fields,
                             const char *action)
{
    (void)action;
    if (!payload_push(event, arena, fields, "head_commit.id"))
        return;
    event->push.forced = kp_field_bool(fields, "forced", false);
    event->push.default_branch = payload_string(arena, fields, "repository.default_branch");
    event->push.title = payload_first_line(arena, fields, "head_commit.message");
}

void github_style_comment_event(forge_event *event, kp_arena *arena, kp_fields *fields,
                                const char *action)
{
    if (!payload_wants(event, arena, action, (const char *const[]){"created", NULL}))
        return;
    if (!kp_json_at(fields->object, "issue.pull_request") &&
        !kp_field_bool(fields, "is_pull", false)) {
        event->why_ignored = "the comment is not on a pull request";
        return;
    }
    event->kind = EVENT_COMMENT;
    kp_fields comment = payload_part(fields, "comment");
    calls_read_comment(&event->comment, forge_github.dialect, arena, &comment);
    payload_end_part(fields, &comment, "comment");
    event->comment.pull = payload_id(fields, "issue.number");
}

kp_status github_style_post_status(forge_client *client, kp_arena *arena, const forge_check *check,
                                   const char *description, kp_error *err)
{
    static const char *const states[] = {
        [CHECK_QUEUED] = "pending",  [CHECK_RUNNING] = "pending", [CHECK_PASS] = "success",
        [CHECK_NEUTRAL] = "success", [CHECK_FAIL] = "failure",    [CHECK_ERROR] = "error",
        [CHECK_CANCELLED] = "error",
    };
    kp_writer body = kp_writer_new(arena);
    kp_write_object(&body, NULL);
    kp_write_string(&body, "state", states[check->state]);
    kp_write_string(&body, "context", check->name);
    kp_write_string(&body, "description", description);
    kp_write_optional(&body, "target_url", check->url);
    kp_write_object_end(&body);
    const char *path =
        client_path(client, arena, "/statuses/%s", kp_url_escape(arena, check->commit));
    return client_call(NULL, client, arena,
                       (client_request){"POST", path, RIGHT_STATUS, .body = &body}, err);
}

kp_status github_style_save_comment(int64_t *id, forge_client *client, kp_arena *arena,
                                    int64_t pull, const char *text, kp_error *err)
{
    client_request edit = {"PATCH", client_path(client, arena, "/issues/comments/%" PRId64, *id),
                           .right = RIGHT_COMMENT};
    return calls_save_comment(id, client, arena, pull, text, edit, err);
}

kp_status github_style_author_may_write(bool *out, forge_client *client, kp_arena *arena,
                                        const forge_comment *comment, kp_error *err)
{
    /* GitHub gives "write" for a maintainer, and "read" for one who triages. */
    static const char *const writers[] = {"write", "admin", "owner", NULL};
    *out = false;
    if (!comment->author || !*comment->author)
        return KP_OK;
    const kp_json *reply;
    const char *path = client_path(client, arena, "/collaborators/%s/permission",
                                   kp_url_escape(arena, comment->author));
    kp_status status = client_call(&reply, client, arena,
                                   (client_request){"GET", path, .right = RIGHT_READ_MEMBERS}, err);
    if (status != KP_OK)
        return status == KP_NOT_FOUND ? KP_OK : status;
    kp_fields fields = kp_fields_of(reply, err);
    bool writes = kp_word_index(kp_field_required(&fields, "permission"), writers) >= 0;
    /* The name may have passed to another account since the comment. */
    int64_t id = kp_field_int(&fields, "user.id", comment->author_id);
    KP_TRY(client_replied(client, &fields));
    *out = writes && (!comment->author_id || id == comment->author_id);
    return KP_OK;
}
