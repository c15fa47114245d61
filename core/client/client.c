#include "core/client/client.h"

#include <string.h>

enum { REPLY_LIMIT_BYTES = 512 << 20, DEFAULT_TIMEOUT_MS = 60000 };

struct kp_client {
    kp_http *http;
    const char *server_url;
    const char *token;
};

kp_status kp_client_open(kp_client **out, kp_arena *arena, const char *server_url,
                         const char *token, kp_error *err)
{
    if (!kp_after(server_url, "http://") && !kp_after(server_url, "https://"))
        return kp_fail(err, KP_INVALID, "the server \"%s\" must start with http:// or https://",
                       server_url);
    if (token && token[strcspn(token, " \t\r\n")])
        return kp_fail(err, KP_INVALID, "the token holds white space");
    kp_http *http;
    KP_TRY(kp_http_open(&http, arena, err));

    kp_str url = kp_str_of(server_url);
    while (url.data[url.size - 1] == '/')
        url.size--;
    *out = KP_NEW(arena, kp_client, 1);
    **out = (kp_client){http, kp_str_copy(arena, url), kp_strdup(arena, token)};
    return KP_OK;
}

static bool is_cancelled(void *context)
{
    const kp_request *request = context;
    return request->cancelled && request->cancelled();
}

static kp_status refusal(const kp_reply *reply, kp_arena *arena, const kp_client *client,
                         kp_error *err)
{
    kp_status status = kp_http_status(reply->code);
    const kp_json *body;
    const char *message = kp_json_parse(&body, arena, reply->body, err) == KP_OK
                              ? kp_json_as_string(kp_json_at(body, "error.message"))
                              : NULL;
    if (message)
        return kp_fail(err, status, "%s", message);
    return kp_fail(err, status, "%s answered with status %ld, and not as kernelpace does",
                   client->server_url, reply->code);
}

kp_status kp_client_send(kp_reply *out, kp_arena *arena, kp_client *client,
                         const kp_request *request, kp_error *err)
{
    kp_http_request call = {
        .method = request->method,
        .url = kp_sprintf(arena, "%s/api/v1%s", client->server_url, request->path),
        .body = request->body,
        .timeout_ms = request->timeout_ms ? request->timeout_ms : DEFAULT_TIMEOUT_MS,
        .reply_limit_bytes = REPLY_LIMIT_BYTES,
        .sink = request->sink,
        .cancelled = is_cancelled,
        .context = (void *)request,
    };
    kp_properties_set(&call.headers, arena, "Content-Type", "application/json");
    if (client->token)
        kp_properties_set(&call.headers, arena, "Authorization",
                          kp_sprintf(arena, "Bearer %s", client->token));
    kp_properties_merge(&call.headers, arena, &request->headers);

    kp_status status = kp_http_send(out, arena, client->http, &call, err);
    if (status == KP_UNAVAILABLE)
        return kp_context(err, status, "cannot reach %s", client->server_url);
    KP_TRY(status);
    return out->code / 100 == 2 ? KP_OK : refusal(out, arena, client, err);
}

kp_status kp_client_json(const kp_json **out, kp_arena *arena, kp_client *client,
                         const kp_request *request, kp_error *err)
{
    kp_reply reply;
    KP_TRY(kp_client_send(&reply, arena, client, request, err));
    *out = NULL;
    if (reply.body.size && kp_json_parse(out, arena, reply.body, err) != KP_OK)
        return kp_context(err, KP_FAILED, "the reply of %s", client->server_url);
    return KP_OK;
}
