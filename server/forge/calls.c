#include "server/forge/calls.h"

#include "core/base/date.h"
#include "server/forge/payload.h"

#include <inttypes.h>
#include <stdlib.h>

const char *calls_api_url(kp_arena *arena, const char *url_base, const char *suffix)
{
    return kp_ends_with(url_base, suffix) ? url_base : kp_sprintf(arena, "%s%s", url_base, suffix);
}

/* The forges' times are read in whole seconds. One that is unknown may be recent. */
static bool is_before(int64_t time_ms, int64_t since_ms)
{
    return time_ms && time_ms / 1000 < since_ms / 1000;
}

void calls_read_comment(forge_comment *comment, const forge_dialect *dialect, kp_arena *arena,
                        kp_fields *fields)
{
    /* A deleted account's comment has no author. */
    *comment = (forge_comment){
        .id = payload_id(fields, "id"),
        .text = kp_strdup(arena, kp_field_string(fields, "body", "")),
        .author = kp_strdup(arena, kp_field_string(fields, dialect->author_name, "")),
        .author_id = kp_field_int(fields, dialect->author_id, 0),
        .created_ms = payload_time(fields->object, "created_at"),
    };
}

const char *calls_comments_path(const forge_client *client, kp_arena *arena, int64_t pull)
{
    const forge_dialect *dialect = client->kind->dialect;
    return client_path(client, arena, "%s/%" PRId64 "/%s", dialect->comments_path, pull,
                       dialect->comments_name);
}

kp_status calls_save_comment(int64_t *id, forge_client *client, kp_arena *arena, int64_t pull,
                             const char *text, client_request edit, kp_error *err)
{
    kp_writer body = kp_writer_new(arena);
    kp_write_object(&body, NULL);
    kp_write_string(&body, "body",
                    client_cut(arena, text, client->kind->comment_limit_bytes, SIZE_MAX));
    kp_write_object_end(&body);
    edit.body = &body;
    if (*id)
        return client_call(NULL, client, arena, edit, err);

    const kp_json *reply;
    client_request add = {"POST", calls_comments_path(client, arena, pull), RIGHT_COMMENT,
                          .body = &body};
    kp_status status = client_call(&reply, client, arena, add, err);
    KP_TRY(status == KP_NOT_FOUND ? KP_FORBIDDEN : status); /* No comment was deleted. */
    kp_fields fields = kp_fields_of(reply, err);
    *id = payload_id(&fields, "id");
    return client_replied(client, &fields);
}

static kp_status learn_account(forge_client *client, kp_arena *arena, kp_error *err)
{
    if (client->app_id || client->account_id)
        return client_sign_in(client, arena, err);
    const kp_json *reply;
    KP_TRY(client_call(&reply, client, arena,
                       (client_request){"GET", "/user", .right = RIGHT_ACCOUNT}, err));
    kp_fields fields = kp_fields_of(reply, err);
    int64_t id = payload_id(&fields, "id");
    KP_TRY(client_replied(client, &fields));
    client->account_id = id;
    return KP_OK;
}

kp_status calls_find_comment(int64_t *out_id, forge_client *client, kp_arena *arena, int64_t pull,
                             const char *marker, kp_error *err)
{
    *out_id = 0;
    KP_TRY(learn_account(client, arena, err));
    const char *path =
        kp_sprintf(arena, "%s?per_page=100%s", calls_comments_path(client, arena, pull),
                   client->kind->dialect->has_projects ? "&order_by=created_at&sort=asc" : "");
    client_pages pages = client_pages_of(client, arena, path, RIGHT_COMMENT);
    for (const kp_json *item; !*out_id && (item = client_pages_next(&pages, err));) {
        forge_comment comment;
        kp_fields fields = kp_fields_of(item, err);
        calls_read_comment(&comment, client->kind->dialect, pages.page, &fields);
        KP_TRY(client_replied(client, &fields));
        bool is_ours = client->app_id ? kp_equal(comment.author, client->app_account)
                                      : comment.author_id == client->account_id;
        if (is_ours && kp_after(comment.text, marker))
            *out_id = comment.id;
    }
    return pages.status;
}

static int by_age(const void *a, const void *b)
{
    const forge_comment *x = a, *y = b;
    return (x->id > y->id) - (x->id < y->id);
}

kp_status calls_list_comments(forge_comments *out, forge_client *client, kp_arena *arena,
                              int64_t pull, int64_t since_ms, kp_error *err)
{
    *out = (forge_comments){0};
    /* GitLab cannot filter by time, but it can give the newest first. */
    bool newest_first = client->kind->dialect->has_projects;
    kp_buf path = {.arena = arena};
    kp_buf_printf(&path, "%s?per_page=100", calls_comments_path(client, arena, pull));
    if (newest_first)
        kp_buf_puts(&path, "&order_by=created_at&sort=desc");
    else if (since_ms > 1000) /* A second early, as GitHub documents "after". */
        kp_query_add(&path, "since", kp_time_text(arena, since_ms - 1000));

    client_pages pages = client_pages_of(client, arena, kp_buf_text(&path), RIGHT_COMMENT);
    for (const kp_json *item; (item = client_pages_next(&pages, err));) {
        forge_comment comment;
        kp_fields fields = kp_fields_of(item, err);
        calls_read_comment(&comment, client->kind->dialect, arena, &fields);
        comment.pull = pull;
        bool is_by_forge = kp_field_bool(&fields, "system", false);
        KP_TRY(client_replied(client, &fields));
        bool is_old = is_before(comment.created_ms, since_ms);
        if (is_old && newest_first)
            break;
        if (!is_old && !is_by_forge && payload_time(item, "updated_at") <= comment.created_ms)
            *KP_PUSH(arena, out) = comment;
    }
    if (out->count)
        qsort(out->items, out->count, sizeof *out->items, by_age);
    return pages.status;
}

kp_status calls_get_pull(forge_pull *out, forge_client *client, kp_arena *arena, int64_t number,
                         kp_error *err)
{
    const forge_dialect *dialect = client->kind->dialect;
    const kp_json *reply;
    const char *path = client_path(client, arena, "%s/%" PRId64, dialect->pulls_path, number);
    KP_TRY(client_call(&reply, client, arena,
                       (client_request){"GET", path, .right = RIGHT_READ_PULLS}, err));
    kp_fields fields = kp_fields_of(reply, err);
    dialect->read_pull(out, arena, &fields);
    return client_replied(client, &fields);
}

kp_status calls_list_pulls(forge_pulls *out, forge_client *client, kp_arena *arena,
                           int64_t since_ms, kp_error *err)
{
    const forge_dialect *dialect = client->kind->dialect;
    *out = (forge_pulls){0};
    const char *path =
        client_path(client, arena, "%s?%s", dialect->pulls_path, dialect->recent_pulls);
    client_pages pages = client_pages_of(client, arena, path, RIGHT_READ_PULLS);
    pages.is_polled = true;
    for (const kp_json *item; (item = client_pages_next(&pages, err));) {
        if (is_before(payload_time(item, "updated_at"), since_ms))
            break;
        forge_pull pull;
        kp_fields fields = kp_fields_of(item, err);
        dialect->read_pull(&pull, arena, &fields);
        /* One whose branch is gone or empty has no head, and must not hide the others. */
        if (pull.number > 0 && !pull.head)
            continue;
        KP_TRY(client_replied(client, &fields));
        *KP_PUSH(arena, out) = pull;
    }
    return pages.status;
}

kp_status calls_get_branch(forge_push *out, forge_client *client, kp_arena *arena,
                           const char *branch, kp_error *err)
{
    const forge_dialect *dialect = client->kind->dialect;
    const kp_json *reply;
    client_request request = {"GET", client->repo_path, .right = RIGHT_READ_CODE,
                              .is_polled = true};
    *out = (forge_push){.ref = kp_strdup(arena, branch)};
    if (!branch) {
        KP_TRY(client_call(&reply, client, arena, request, err));
        kp_fields repository = kp_fields_of(reply, err);
        out->ref = out->default_branch = kp_field_required(&repository, "default_branch");
        KP_TRY(client_replied(client, &repository));
    }
    request.path =
        client_path(client, arena, "%s/branches/%s", dialect->has_projects ? "/repository" : "",
                    kp_url_escape(arena, out->ref));
    KP_TRY(client_call(&reply, client, arena, request, err));
    kp_fields fields = kp_fields_of(reply, err);
    out->head = payload_required_commit(arena, &fields, dialect->tip_commit);
    out->title = payload_first_line(arena, &fields, dialect->tip_message);
    return client_replied(client, &fields);
}
