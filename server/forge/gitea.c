/* Gitea, and Forgejo, which has its API and webhooks. */
#include "core/base/crypto.h"
#include "server/forge/calls.h"
#include "server/forge/github_style.h"
#include "server/forge/payload.h"

#include <string.h>
#include <strings.h>

/* Gitea sets no limits. These keep its pages readable. */
enum { DESCRIPTION_LIMIT_CHARACTERS = 255, COMMENT_LIMIT_BYTES = 65536 };

static const char *header(kp_arena *arena, const forge_delivery *delivery, const char *name)
{
    const char *value =
        kp_properties_get(&delivery->headers, kp_sprintf(arena, "x-gitea-%s", name));
    return value ? value
                 : kp_properties_get(&delivery->headers, kp_sprintf(arena, "x-forgejo-%s", name));
}

/* A form is signed over the JSON in it. */
static kp_status verify(kp_arena *arena, const forge_delivery *delivery, const char *secret,
                        kp_error *err)
{
    return payload_verify("X-Gitea-Signature", header(arena, delivery, "signature"),
                          kp_hmac_sha256(arena, secret, payload_of(arena, delivery->body)), err);
}

static void read_pull(forge_pull *pull, kp_arena *arena, kp_fields *fields)
{
    github_style_read_pull(pull, arena, fields);
    /* Older releases mark a draft by its title alone. */
    if (!kp_json_at(fields->object, "draft") && pull->title)
        pull->draft =
            strncasecmp(pull->title, "WIP:", 4) == 0 || strncasecmp(pull->title, "[WIP]", 5) == 0;
    /* With AGit, anyone who can read pushes a pull request to the repository itself. It has no
     * branch, which shows as an empty label or as the pull request's own ref. */
    bool has_branch = pull->head_ref && *pull->head_ref &&
                      !kp_after(pull->head_ref, "refs/pull/") &&
                      !kp_equal(kp_field_string(fields, "head.label", NULL), "");
    if (!has_branch || kp_field_int(fields, "flow", 0) != 0) {
        pull->from_fork = true;
        pull->head_ref = NULL;
    }
}

static void read_pull_event(forge_event *event, kp_arena *arena, kp_fields *fields,
                            const char *action)
{
    static const char *const wanted[] = {"opened",        "reopened",      "synchronized", "edited",
                                         "label_updated", "label_cleared", "closed",       NULL};
    if (payload_wants(event, arena, action, wanted))
        github_style_pull_event(event, forge_gitea.dialect, arena, fields);
    if (kp_equal(action, "label_cleared")) /* The body still lists them. */
        event->pull.labels = (kp_strings){0};
}

static void read_deletion(forge_event *event, kp_arena *arena, kp_fields *fields,
                          const char *action)
{
    (void)action;
    event->kind = EVENT_PUSH;
    forge_push *push = &event->push;
    push->is_tag = kp_equal(kp_field_required(fields, "ref_type"), "tag");
    const char *ref = kp_field_required(fields, "ref");
    const char *name = kp_after(ref, push->is_tag ? "refs/tags/" : "refs/heads/");
    push->ref = name ? name : ref;
    push->default_branch = payload_string(arena, fields, "repository.default_branch");
}

/* The repository comes with the rights of whoever caused the event. */
static void read_comment_event(forge_event *event, kp_arena *arena, kp_fields *fields,
                               const char *action)
{
    github_style_comment_event(event, arena, fields, action);
    if (event->kind == EVENT_COMMENT && kp_json_at(fields->object, "repository.permissions") &&
        payload_same(arena, fields->object, "sender.id", "comment.user.id"))
        event->comment.author_access = kp_field_bool(fields, "repository.permissions.push", false)
                                           ? PERSON_WRITES
                                           : PERSON_READS;
}

static kp_status parse(forge_event *out, kp_arena *arena, const forge_delivery *delivery,
                       kp_error *err)
{
    static const payload_reader readers[] = {
        {"pull_request", "action", read_pull_event},
        {"push", NULL, github_style_push_event},
        {"delete", NULL, read_deletion},
        {"issue_comment", "action", read_comment_event},
        {0},
    };
    const char *name = header(arena, delivery, "event");
    if (!name)
        return kp_fail(err, KP_INVALID, "X-Gitea-Event is missing");
    return payload_parse(out, arena, readers, name, header(arena, delivery, "delivery"),
                         delivery->body, err);
}

static kp_status post_check(forge_client *client, kp_arena *arena, const forge_check *check,
                            kp_error *err)
{
    const char *description =
        client_cut(arena, check->description, SIZE_MAX, DESCRIPTION_LIMIT_CHARACTERS);
    return github_style_post_status(client, arena, check, description, err);
}

/* Only an administrator may ask for another's rights, but anyone may list who can be assigned. In a
 * person's repository those are its owner and writers. In an organisation's, which is not on the
 * list itself, they include teams that only read, so there the list can only say no, and
 * the comment's webhook must say yes. */
static kp_status author_may_write(bool *out, forge_client *client, kp_arena *arena,
                                  const forge_comment *comment, kp_error *err)
{
    kp_status status = github_style_author_may_write(out, client, arena, comment, err);
    if (status != KP_FORBIDDEN)
        return status;
    const kp_json *repository;
    KP_TRY(client_call(&repository, client, arena,
                       (client_request){"GET", client->repo_path, .right = RIGHT_READ_CODE}, err));
    kp_fields fields = kp_fields_of(repository, err);
    int64_t owner_id = payload_id(&fields, "owner.id");
    KP_TRY(client_replied(client, &fields));

    bool has_author = false, has_owner = false;
    client_pages pages =
        client_pages_of(client, arena, client_path(client, arena, "/assignees"), RIGHT_READ_CODE);
    for (const kp_json *item; (item = client_pages_next(&pages, err));) {
        fields = kp_fields_of(item, err);
        int64_t id = payload_id(&fields, "id");
        KP_TRY(client_replied(client, &fields));
        has_author |= id == comment->author_id;
        has_owner |= id == owner_id;
    }
    KP_TRY(pages.status);
    if (has_author && !has_owner && comment->author_access == PERSON_NONE)
        return kp_fail(
            err, KP_FORBIDDEN,
            "Gitea tells who may write to an organisation's repository only in webhooks "
            "and to its administrators; add the webhook, or make the token's account one");
    *out = has_author && (has_owner || comment->author_access == PERSON_WRITES);
    return KP_OK;
}

static const char *api_url(kp_arena *arena, const char *given)
{
    return calls_api_url(arena, given, "/api/v1");
}

static const forge_dialect dialect = {
    .api_url = api_url,
    .accept = "application/json",
    .rights =
        {
            [RIGHT_ACCOUNT] = "a token with the scope read:user",
            [RIGHT_READ_CODE] = "the scope read:repository, and access to the repository",
            [RIGHT_READ_PULLS] = "the scope read:repository, and access to the repository",
            [RIGHT_READ_MEMBERS] = "a token of one of the repository's administrators",
            [RIGHT_COMMENT] = "the scope write:issue, and access to the repository",
            [RIGHT_STATUS] = "the scope write:repository, and write access to the repository",
        },
    .comments_path = "/issues",
    .comments_name = "comments",
    .author_id = "user.id",
    .author_name = "user.login",
    .tip_commit = "commit.id",
    .tip_message = "commit.message",
    .pulls_path = "/pulls",
    .recent_pulls = "state=all&sort=recentupdate&limit=50",
    .read_pull = read_pull,
    .oauth_authorize = "/login/oauth/authorize",
    .oauth_token = "/login/oauth/access_token",
    .oauth_scope = "read:user read:repository",
    .account_name = "login",
};

const forge forge_gitea = {
    .name = "gitea",
    .title = "Gitea",
    .comment_limit_bytes = COMMENT_LIMIT_BYTES,
    .dialect = &dialect,
    .verify = verify,
    .parse = parse,
    .post_check = post_check,
    .find_comment = calls_find_comment,
    .save_comment = github_style_save_comment,
    .author_may_write = author_may_write,
    .get_pull = calls_get_pull,
    .list_pulls = calls_list_pulls,
    .list_comments = calls_list_comments,
    .get_branch = calls_get_branch,
};
