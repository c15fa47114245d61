#include "core/base/crypto.h"
#include "core/base/date.h"
#include "core/model/measurement.h"
#include "server/forge/forge.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static kp_status verify(kp_arena *arena, const forge_delivery *delivery, const char *secret,
                        kp_error *err)
{
    const char *given = kp_properties_get(&delivery->headers, "x-hub-signature-256");
    if (!given)
        return kp_fail(err, KP_UNAUTHORIZED,
                       "X-Hub-Signature-256 is missing; give the webhook the project's secret");
    const char *expected = kp_hmac_sha256(arena, secret, delivery->body);
    if (!kp_secret_equal(given, kp_sprintf(arena, "sha256=%s", expected)))
        return kp_fail(err, KP_UNAUTHORIZED, "the signature does not match the project's secret");
    return KP_OK;
}

/* GitHub's default content type is a form with one field. */
static kp_str payload(kp_arena *arena, kp_str body)
{
    static const char field[] = "payload=";
    if (body.size < strlen(field) || memcmp(body.data, field, strlen(field)) != 0)
        return body;
    char *decoded = KP_NEW(arena, char, body.size);
    size_t size = 0;
    for (size_t i = strlen(field); i < body.size && body.data[i] != '&'; i++) {
        const char *at = body.data + i;
        if (at[0] == '%' && i + 2 < body.size && isxdigit((unsigned char)at[1]) &&
            isxdigit((unsigned char)at[2])) {
            decoded[size++] = (char)strtol((char[]){at[1], at[2], '\0'}, NULL, 16);
            i += 2;
        } else {
            decoded[size++] = (char)(at[0] == '+' ? ' ' : at[0]);
        }
    }
    return (kp_str){decoded, size};
}

/* NULL for an absent field, and for the id of zeros that stands for no commit. */
static const char *optional_commit(kp_fields *fields, const char *path)
{
    const char *sha = kp_field_string(fields, path, NULL);
    if (sha && !kp_is_sha(sha))
        kp_fields_fail(fields, "\"%s\" must be a full commit id", path);
    return sha && sha[strspn(sha, "0")] ? sha : NULL;
}

static const char *required_commit(kp_fields *fields, const char *path)
{
    const char *sha = optional_commit(fields, path);
    if (!sha)
        kp_fields_fail(fields, "\"%s\" is required", path);
    return sha;
}

/* A deleted fork's repository is null, which differs from the base's as well. */
static bool is_from_fork(kp_fields *fields)
{
    return !kp_equal(kp_field_string(fields, "pull_request.head.repo.full_name", NULL),
                     kp_field_string(fields, "pull_request.base.repo.full_name", NULL));
}

static void read_pull_request(forge_event *event, kp_arena *arena, kp_fields *fields)
{
    static const char *const measured[] = {"opened", "reopened", "synchronize", "ready_for_review",
                                           NULL};
    const char *action = kp_field_required(fields, "action");
    bool new_base = kp_equal(action, "edited") && kp_json_at(fields->object, "changes.base");
    if (kp_word_index(action, measured) < 0 && !new_base && !kp_equal(action, "closed")) {
        event->why_ignored = kp_sprintf(arena, "the action \"%s\" changes no code", action);
        return;
    }
    bool closed = kp_equal(action, "closed") ||
                  kp_equal(kp_field_string(fields, "pull_request.state", NULL), "closed");
    event->kind = closed ? EVENT_PULL_CLOSED : EVENT_PULL_UPDATED;
    event->number = kp_field_int(fields, "pull_request.number", kp_field_int(fields, "number", 0));
    if (event->number < 1)
        kp_fields_fail(fields, "\"number\" must be 1 or more");
    event->title = kp_field_string(fields, "pull_request.title", NULL);
    event->head = required_commit(fields, "pull_request.head.sha");
    event->head_ref = kp_field_string(fields, "pull_request.head.ref", NULL);
    event->before = optional_commit(fields, "before");
    event->base = required_commit(fields, "pull_request.base.sha");
    event->base_branch = kp_field_string(fields, "pull_request.base.ref", NULL);
    event->fetch_ref = kp_sprintf(arena, "refs/pull/%" PRId64 "/head", event->number);
    event->from_fork = is_from_fork(fields);
    if (!kp_parse_time(&event->updated_ms, kp_field_string(fields, "pull_request.updated_at", "")))
        event->updated_ms = 0;
}

static void read_push(forge_event *event, kp_arena *arena, kp_fields *fields)
{
    const char *ref = kp_field_required(fields, "ref");
    event->is_tag = kp_after(ref, "refs/tags/");
    event->head_ref = kp_after(ref, event->is_tag ? "refs/tags/" : "refs/heads/");
    if (!event->head_ref) {
        event->why_ignored = kp_sprintf(arena, "%s is neither a branch nor a tag", ref);
        return;
    }
    event->kind = EVENT_PUSH;
    kp_field_required(fields, "after");
    event->head = optional_commit(fields, "after");
    /* For an annotated tag, `after` is the tag object. */
    if (event->head && event->is_tag && optional_commit(fields, "head_commit.id"))
        event->head = optional_commit(fields, "head_commit.id");
    event->before = optional_commit(fields, "before");
    event->forced = kp_field_bool(fields, "forced", false);
    event->default_branch = kp_field_string(fields, "repository.default_branch", NULL);
    const char *message = kp_field_string(fields, "head_commit.message", NULL);
    if (message)
        event->title = kp_str_copy(arena, (kp_str){message, strcspn(message, "\n")});
}

static kp_status parse(forge_event *out, kp_arena *arena, const forge_delivery *delivery,
                       kp_error *err)
{
    const char *name = kp_properties_get(&delivery->headers, "x-github-event");
    if (!name)
        return kp_fail(err, KP_INVALID, "X-GitHub-Event is missing");
    *out = (forge_event){.delivery_id = kp_properties_get(&delivery->headers, "x-github-delivery")};
    if (!out->delivery_id)
        out->delivery_id = kp_sha256(arena, delivery->body);
    bool is_push = kp_equal(name, "push");
    if (!is_push && !kp_equal(name, "pull_request")) {
        out->why_ignored = kp_sprintf(arena, "a \"%s\" event starts no job", name);
        return KP_OK;
    }

    const kp_json *root;
    KP_TRY(kp_json_parse(&root, arena, payload(arena, delivery->body), err));
    kp_fields fields = kp_fields_of(root, err);
    if (is_push)
        read_push(out, arena, &fields);
    else
        read_pull_request(out, arena, &fields);
    return fields.status;
}

const forge forge_github = {"github", verify, parse};
