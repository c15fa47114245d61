#include "server/forge/client.h"

#include "core/base/clock.h"
#include "core/client/url.h"

#include <string.h>
#include <strings.h>

enum {
    TIMEOUT_MS = 20000,
    REPLY_LIMIT_BYTES = 32 << 20,
    REDIRECT_LIMIT = 3,
    PAGE_LIMIT = 1000,
    MESSAGE_LIMIT_BYTES = 400,
    UNSAID_WAIT_MS = 60000, /* What GitHub asks for when a rate limit names no time. */
    LONGEST_WAIT_MS = 2 * 3600 * 1000,
};

int64_t forge_client_retry_after_ms(const forge_client *client)
{
    return client->retry_after_ms;
}

size_t forge_client_take_writes(forge_client *client)
{
    size_t count = client->writes;
    client->writes = 0;
    return count;
}

const char *client_path(const forge_client *client, kp_arena *arena, const char *format, ...)
{
    kp_buf path = {.arena = arena};
    kp_buf_puts(&path, client->repo_path);
    va_list args;
    va_start(args, format);
    kp_buf_vprintf(&path, format, args);
    va_end(args);
    return kp_buf_text(&path);
}

const char *client_cut(kp_arena *arena, const char *text, size_t limit_bytes,
                       size_t limit_characters)
{
    static const char dots[] = "...";
    kp_buf kept = {.arena = arena};
    size_t count = 0, size_with_room = 0;
    for (kp_str rest = kp_str_of(text); rest.size; count++) {
        if (kept.size + strlen(dots) <= limit_bytes && count + strlen(dots) <= limit_characters)
            size_with_room = kept.size;
        size_t size = kp_utf8_size(rest);
        kp_buf_append(&kept, size ? (kp_str){rest.data, size} : kp_str_of("?"));
        if (kept.size > limit_bytes || count == limit_characters)
            return kp_sprintf(arena, "%.*s%s", (int)size_with_room, kept.data, dots);
        size += !size;
        rest = (kp_str){rest.data + size, rest.size - size};
    }
    return kp_buf_text(&kept);
}

/* The whole address if `target` is on the configured host, and else NULL. */
static const char *on_our_host(const forge_client *client, kp_arena *arena, const char *target)
{
    kp_url api;
    if (!kp_url_parse(&api, arena, client->api_url))
        return NULL;
    size_t size = (size_t)(api.rest - client->api_url);
    if (strncasecmp(target, client->api_url, size) == 0)
        target += size;
    if (target[0] != '/' || target[1] == '/')
        return NULL;
    return kp_sprintf(arena, "%.*s%s", (int)size, client->api_url, target);
}

/* GitHub's names start with "x-", and GitLab's do not. */
static bool header_number(int64_t *out, kp_arena *arena, const kp_reply *reply, const char *name)
{
    const char *text = kp_properties_get(&reply->headers, name);
    if (!text)
        text = kp_properties_get(&reply->headers, kp_sprintf(arena, "x-%s", name));
    return text && kp_parse_int(out, text) && *out >= 0 && *out < INT64_MAX / 1000;
}

/* 0 if the reply asks for no wait. Times are by the forge's clock, which may differ from ours. */
static int64_t asked_wait_ms(kp_arena *arena, const kp_reply *reply)
{
    int64_t now_ms, until_ms, seconds, left;
    if (!kp_http_time(&now_ms, reply, "date"))
        now_ms = kp_unix_ms();
    if (header_number(&seconds, arena, reply, "retry-after"))
        until_ms = now_ms + (seconds < LONGEST_WAIT_MS / 1000 ? seconds * 1000 : LONGEST_WAIT_MS);
    else if (header_number(&left, arena, reply, "ratelimit-remaining") && left == 0 &&
             header_number(&seconds, arena, reply, "ratelimit-reset"))
        until_ms = seconds * 1000;
    else if (!kp_http_time(&until_ms, reply, "retry-after"))
        return 0;
    int64_t wait_ms = until_ms - now_ms;
    return wait_ms < 1000 ? 1000 : wait_ms > LONGEST_WAIT_MS ? LONGEST_WAIT_MS : wait_ms;
}

/* What the forge said, unless that repeats the credential. */
static const char *reason_given(kp_arena *arena, const kp_reply *reply, const char *credential)
{
    static const char *const places[] = {"message", "error", "error_description", "errors"};
    const kp_json *body;
    kp_error unread;
    if (kp_json_parse(&body, arena, reply->body, &unread) != KP_OK)
        return "";
    kp_buf reason = {.arena = arena};
    for (size_t i = 0; i < KP_COUNT(places); i++) {
        const kp_json *part = kp_json_at(body, places[i]);
        const char *text = kp_json_count(part) && !kp_json_as_string(part)
                               ? kp_json_text(arena, part)
                               : kp_json_as_string(part);
        if (text && *text && !strstr(text, credential))
            kp_buf_printf(&reason, ": %s", text);
    }
    return client_cut(arena, kp_printable(arena, kp_buf_str(&reason), false), MESSAGE_LIMIT_BYTES,
                      SIZE_MAX);
}

static kp_status refusal(forge_client *client, kp_arena *arena, const client_request *request,
                         const kp_reply *reply, kp_error *err)
{
    const char *reason =
        reason_given(arena, reply, request->app_jwt ? request->app_jwt : client->token);
    kp_status status = kp_http_status(reply->code);
    if (status == KP_FORBIDDEN || status == KP_UNAVAILABLE) {
        client->retry_after_ms = asked_wait_ms(arena, reply);
        if (!client->retry_after_ms && (reply->code == 429 || strcasestr(reason, "rate limit")))
            client->retry_after_ms = UNSAID_WAIT_MS;
    }
    /* GitLab's 409 is a lock that another call holds. */
    if (client->retry_after_ms || status == KP_CONFLICT)
        status = KP_UNAVAILABLE;

    /* A forge says "not found" of a private repository that the token may not see. */
    bool lacks_right =
        status == KP_UNAUTHORIZED || status == KP_FORBIDDEN || status == KP_NOT_FOUND;
    const char *right = lacks_right ? client->kind->dialect->rights[request->right] : NULL;
    return kp_fail(err, status, "%s answered %ld to %s %.*s%s%s", client->kind->title, reply->code,
                   request->method, (int)strcspn(request->path, "?"), request->path, reason,
                   right ? kp_sprintf(arena, " (this call needs %s)", right) : "");
}

static kp_status send_once(kp_reply *out, forge_client *client, kp_arena *arena,
                           const client_request *request, const char *url, kp_error *err)
{
    kp_http_request call = {.method = request->method,
                            .url = url,
                            .timeout_ms = TIMEOUT_MS,
                            .reply_limit_bytes = REPLY_LIMIT_BYTES,
                            .at_most_once = kp_equal(request->method, "POST"),
                            .cancelled = client->cancelled,
                            .context = client->context};
    const char *credential = request->app_jwt ? request->app_jwt : client->token;
    kp_properties_set(&call.headers, arena, "Authorization",
                      kp_sprintf(arena, "Bearer %s", credential));
    kp_properties_set(&call.headers, arena, "Accept", client->kind->dialect->accept);
    if (request->body) {
        kp_properties_set(&call.headers, arena, "Content-Type", "application/json");
        call.body = kp_buf_str(&request->body->text);
    }
    if (client->cancelled && client->cancelled(client->context))
        return kp_fail(err, KP_CANCELLED, "interrupted");
    if (request->is_polled)
        etags_add_condition(client->replies, &call, arena);
    client->writes += !kp_equal(request->method, "GET");
    kp_status status = kp_http_send(out, arena, client->http, &call, err);
    if (status == KP_OK && request->is_polled)
        etags_take_reply(client->replies, &call, out, arena);
    if (status == KP_UNAVAILABLE)
        return kp_context(err, status, "cannot reach %s", client->api_url);
    return status;
}

/* A repository that was renamed answers with a redirect. */
static kp_status send_and_follow(kp_reply *out, forge_client *client, kp_arena *arena,
                                 const client_request *request, const char *url, kp_error *err)
{
    for (int hops = 0; hops <= REDIRECT_LIMIT; hops++) {
        KP_TRY(send_once(out, client, arena, request, url, err));
        const char *target = kp_properties_get(&out->headers, "location");
        if (out->code / 100 != 3 || !target)
            return KP_OK;
        url = on_our_host(client, arena, target);
        if (!url)
            return kp_fail(err, KP_FAILED,
                           "%s redirects to another address, which gets no token; correct api_url",
                           client->api_url);
    }
    return kp_fail(err, KP_FAILED, "%s redirects more than %d times", client->api_url,
                   REDIRECT_LIMIT);
}

kp_status client_sign_in(forge_client *client, kp_arena *arena, kp_error *err)
{
    bool is_due = client->app_id && kp_unix_ms() >= client->token_expires_ms;
    return is_due ? client->kind->dialect->sign_in_as_app(client, arena, err) : KP_OK;
}

static kp_status exchange(kp_reply *out, forge_client *client, kp_arena *arena,
                          const client_request *request, const char *url, kp_error *err)
{
    client->retry_after_ms = 0;
    if (!request->app_jwt)
        KP_TRY(client_sign_in(client, arena, err));
    KP_TRY(send_and_follow(out, client, arena, request, url, err));
    if (out->code == 401 && client->app_id && !request->app_jwt) { /* It was revoked early. */
        client->token_expires_ms = 0;
        KP_TRY(client_sign_in(client, arena, err));
        KP_TRY(send_and_follow(out, client, arena, request, url, err));
    }
    return out->code / 100 == 2 ? KP_OK : refusal(client, arena, request, out, err);
}

static kp_status read_body(const kp_json **out, const forge_client *client, kp_arena *arena,
                           const kp_reply *reply, kp_error *err)
{
    if (kp_json_parse(out, arena, reply->body, err) == KP_OK)
        return KP_OK;
    return kp_context(err, KP_FAILED, "%s did not answer as %s's API does", client->api_url,
                      client->kind->title);
}

kp_status client_call(const kp_json **out, forge_client *client, kp_arena *arena,
                      client_request request, kp_error *err)
{
    kp_reply reply;
    const kp_json *unused;
    const char *url = kp_sprintf(arena, "%s%s", client->api_url, request.path);
    KP_TRY(exchange(&reply, client, arena, &request, url, err));
    /* Read even if unwanted: a proxy's sign-in page must not pass for a status that was posted. */
    return out || reply.body.size ? read_body(out ? out : &unused, client, arena, &reply, err)
                                  : KP_OK;
}

kp_status client_replied(const forge_client *client, const kp_fields *fields)
{
    if (fields->status == KP_OK)
        return KP_OK;
    return kp_context(fields->err, KP_FAILED, "%s's reply", client->kind->title);
}

client_pages client_pages_of(forge_client *client, kp_arena *arena, const char *path,
                             forge_right right)
{
    client_pages pages = {client, right, kp_arena_nested(arena), .next_url = {.arena = arena}};
    kp_buf_printf(&pages.next_url, "%s%s", client->api_url, path);
    return pages;
}

/* From `<address>; rel="prev", <address>; rel="next"`. */
static const char *linked_as_next(kp_arena *arena, const char *header)
{
    for (const char *start; header && (start = strchr(header, '<'));) {
        header = strchr(start, '>');
        if (!header)
            break;
        const char *relation = kp_str_copy(arena, (kp_str){header, strcspn(header, "<")});
        if (strstr(relation, "rel=\"next\"") || strstr(relation, "rel=next"))
            return kp_str_copy(arena, (kp_str){start + 1, (size_t)(header - start - 1)});
    }
    return NULL;
}

/* Behind a proxy, a forge links to its public name. Then we take the link's query alone. */
static const char *next_page(const client_pages *pages, const kp_reply *reply, const char *url)
{
    const char *target = linked_as_next(pages->page, kp_properties_get(&reply->headers, "link"));
    if (!target)
        return "";
    const char *ours = on_our_host(pages->client, pages->page, target);
    return ours ? ours
                : kp_sprintf(pages->page, "%.*s%s", (int)strcspn(url, "?"), url,
                             target + strcspn(target, "?"));
}

static kp_status turn_page(client_pages *pages, kp_error *err)
{
    forge_client *client = pages->client;
    if (pages->count++ == PAGE_LIMIT)
        return kp_fail(err, KP_TOO_LARGE, "a list on %s has more than %d pages",
                       client->kind->title, PAGE_LIMIT);
    kp_arena_free(pages->page);
    const char *url = kp_strdup(pages->page, kp_buf_text(&pages->next_url));
    const char *path = kp_after(url, client->api_url);
    client_request request = {"GET", path ? path : url, .right = pages->right,
                              .is_polled = pages->is_polled};
    kp_reply reply;
    const kp_json *items;
    KP_TRY(exchange(&reply, client, pages->page, &request, url, err));
    KP_TRY(read_body(&items, client, pages->page, &reply, err));
    if (!kp_json_is_array(items))
        return kp_fail(err, KP_FAILED, "%s's reply: expected a list", client->kind->title);
    pages->item = kp_json_first(items);
    kp_buf_consume(&pages->next_url, pages->next_url.size);
    kp_buf_puts(&pages->next_url, next_page(pages, &reply, url));
    return KP_OK;
}

const kp_json *client_pages_next(client_pages *pages, kp_error *err)
{
    pages->item = kp_json_next(pages->item);
    while (!pages->item && pages->next_url.size && pages->status == KP_OK)
        pages->status = turn_page(pages, err);
    return pages->item;
}
