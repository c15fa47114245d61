#include "core/client/client.h"

#include <ctype.h>
#include <curl/curl.h>
#include <string.h>

enum { REPLY_LIMIT_BYTES = 512 << 20, DEFAULT_TIMEOUT_MS = 60000, CONNECT_TIMEOUT_MS = 10000 };

struct kp_client {
    CURL *curl;
    const char *server_url;
    const char *token;
};

static void close_client(void *curl)
{
    curl_easy_cleanup(curl);
    curl_global_cleanup();
}

kp_status kp_client_open(kp_client **out, kp_arena *arena, const char *server_url,
                         const char *token, kp_error *err)
{
    if (!kp_after(server_url, "http://") && !kp_after(server_url, "https://"))
        return kp_fail(err, KP_INVALID, "the server \"%s\" must start with http:// or https://",
                       server_url);
    if (token && token[strcspn(token, " \t\r\n")])
        return kp_fail(err, KP_INVALID, "the token holds white space");
    CURL *curl = curl_global_init(CURL_GLOBAL_DEFAULT) == CURLE_OK ? curl_easy_init() : NULL;
    if (!curl)
        return kp_fail(err, KP_FAILED, "cannot start libcurl");
    kp_arena_defer(arena, close_client, curl);

    kp_str url = kp_str_of(server_url);
    while (url.data[url.size - 1] == '/')
        url.size--;
    *out = KP_NEW(arena, kp_client, 1);
    **out = (kp_client){curl, kp_str_copy(arena, url), kp_strdup(arena, token)};
    return KP_OK;
}

static size_t on_data(char *data, size_t size, size_t count, void *context)
{
    kp_buf *body = context;
    if (body->size > REPLY_LIMIT_BYTES)
        return 0;
    kp_buf_append(body, (kp_str){data, size * count});
    return size * count;
}

static int on_progress(void *context, curl_off_t a, curl_off_t b, curl_off_t c, curl_off_t d)
{
    (void)a, (void)b, (void)c, (void)d;
    const kp_request *request = context;
    return request->cancelled && request->cancelled();
}

static struct curl_slist *make_headers(kp_arena *arena, const kp_client *client,
                                       const kp_request *request)
{
    struct curl_slist *list = curl_slist_append(NULL, "Content-Type: application/json");
    if (client->token)
        list =
            curl_slist_append(list, kp_sprintf(arena, "Authorization: Bearer %s", client->token));
    for (size_t i = 0; i < request->headers.count; i++)
        list = curl_slist_append(list, kp_sprintf(arena, "%s: %s", request->headers.items[i].key,
                                                  request->headers.items[i].value));
    return list;
}

static kp_status refusal(const kp_reply *reply, kp_arena *arena, const kp_client *client,
                         kp_error *err)
{
    static const struct {
        long code;
        kp_status status;
    } meanings[] = {{400, KP_INVALID},    {401, KP_UNAUTHORIZED}, {403, KP_FORBIDDEN},
                    {404, KP_NOT_FOUND},  {409, KP_CONFLICT},     {413, KP_TOO_LARGE},
                    {429, KP_UNAVAILABLE}};
    kp_status status = reply->code >= 500 ? KP_UNAVAILABLE : KP_FAILED;
    for (size_t i = 0; i < KP_COUNT(meanings); i++)
        if (meanings[i].code == reply->code)
            status = meanings[i].status;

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
    CURL *curl = client->curl;
    kp_buf body = {.arena = arena};
    struct curl_slist *headers = make_headers(arena, client, request);
    curl_easy_reset(curl);
    curl_easy_setopt(curl, CURLOPT_URL,
                     kp_sprintf(arena, "%s/api/v1%s", client->server_url, request->path));
    curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, request->method);
    if (strcmp(request->method, "GET") != 0) {
        curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)request->body.size);
        curl_easy_setopt(curl, CURLOPT_POSTFIELDS, request->body.size ? request->body.data : "");
    }
    if (kp_after(client->server_url, "http://127.") ||
        kp_after(client->server_url, "http://localhost:"))
        curl_easy_setopt(curl, CURLOPT_NOPROXY, "*"); /* A proxy's loopback is not ours. */
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "kernelpace/" KERNELPACE_VERSION);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT_MS, (long)CONNECT_TIMEOUT_MS);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS,
                     (long)(request->timeout_ms ? request->timeout_ms : DEFAULT_TIMEOUT_MS));
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_data);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, &body);
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, on_progress);
    curl_easy_setopt(curl, CURLOPT_XFERINFODATA, request);

    CURLcode result = curl_easy_perform(curl);
    curl_slist_free_all(headers);
    if (result == CURLE_ABORTED_BY_CALLBACK)
        return kp_fail(err, KP_CANCELLED, "interrupted");
    if (result != CURLE_OK)
        return kp_fail(err, KP_UNAVAILABLE, "cannot reach %s: %s", client->server_url,
                       curl_easy_strerror(result));
    *out = (kp_reply){.body = kp_buf_str(&body)};
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &out->code);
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

const char *kp_url_escape(kp_arena *arena, const char *text)
{
    kp_buf escaped = {.arena = arena};
    for (; *text; text++)
        kp_buf_printf(&escaped,
                      isalnum((unsigned char)*text) || strchr("-_.~", *text) ? "%c" : "%%%02X",
                      (unsigned char)*text);
    return kp_buf_text(&escaped);
}

void kp_query_add(kp_buf *path, const char *name, const char *value)
{
    if (value)
        kp_buf_printf(path, "%c%s=%s", strchr(kp_buf_text(path), '?') ? '&' : '?', name,
                      kp_url_escape(path->arena, value));
}
