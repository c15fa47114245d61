#include "core/client/http.h"

#include "core/client/url.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <curl/curl.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>

enum { CONNECT_TIMEOUT_MS = 10000, HEADER_LIMIT = 200 };

struct kp_http {
    CURL *curl;
};

typedef struct {
    const kp_http_request *request;
    CURL *curl;
    int sink_errno;
    kp_buf body;
    kp_properties headers;
} transfer;

static void close_connection(void *curl)
{
    curl_easy_cleanup(curl);
    curl_global_cleanup();
}

kp_status kp_http_open(kp_http **out, kp_arena *arena, kp_error *err)
{
    CURL *curl = curl_global_init(CURL_GLOBAL_DEFAULT) == CURLE_OK ? curl_easy_init() : NULL;
    if (!curl)
        return kp_fail(err, KP_FAILED, "cannot start libcurl");
    kp_arena_defer(arena, close_connection, curl);
    *out = KP_NEW(arena, kp_http, 1);
    (*out)->curl = curl;
    return KP_OK;
}

static size_t on_data(char *data, size_t size, size_t count, void *context)
{
    transfer *state = context;
    long code = 0;
    curl_easy_getinfo(state->curl, CURLINFO_RESPONSE_CODE, &code);
    if (state->request->sink && code == 200) {
        size_t written = fwrite(data, 1, size * count, state->request->sink);
        state->sink_errno = written < size * count ? errno : 0;
        return written;
    }
    if (state->body.size > state->request->reply_limit_bytes)
        return 0;
    kp_buf_append(&state->body, (kp_str){data, size * count});
    return size * count;
}

static size_t on_header(char *data, size_t size, size_t count, void *context)
{
    transfer *state = context;
    if (state->headers.count == HEADER_LIMIT)
        return 0;
    char *name = kp_str_copy(state->body.arena, (kp_str){data, size * count});
    name[strcspn(name, "\r\n")] = '\0';
    char *value = strchr(name, ':');
    if (value) {
        *value++ = '\0';
        for (char *at = name; *at; at++)
            *at = (char)tolower((unsigned char)*at);
        kp_properties_set(&state->headers, state->body.arena, name, value + strspn(value, " \t"));
    }
    return size * count;
}

static int on_progress(void *context, curl_off_t a, curl_off_t b, curl_off_t c, curl_off_t d)
{
    (void)a, (void)b, (void)c, (void)d;
    const kp_http_request *request = context;
    return request->cancelled && request->cancelled(request->context);
}

/* A libcurl that came with us, or from conda-forge, would look where its own makers keep them. */
static void trust_system_certificates(CURL *curl)
{
    static const char *const bundles[] = {"/etc/ssl/certs/ca-certificates.crt",
                                          "/etc/pki/tls/certs/ca-bundle.crt"};
    for (size_t i = KP_COUNT(bundles); i-- > 0;)
        if (access(bundles[i], R_OK) == 0)
            curl_easy_setopt(curl, CURLOPT_CAINFO, bundles[i]);
}

static void set_options(CURL *curl, transfer *state)
{
    const kp_http_request *request = state->request;
    curl_easy_reset(curl);
    curl_easy_setopt(curl, CURLOPT_URL, request->url);
    curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, request->method);
    if (strcmp(request->method, "GET") != 0) {
        curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)request->body.size);
        curl_easy_setopt(curl, CURLOPT_POSTFIELDS, request->body.size ? request->body.data : "");
    }
    if (kp_url_is_loopback(request->url))
        curl_easy_setopt(curl, CURLOPT_NOPROXY, "*"); /* A proxy's loopback is not ours. */
    trust_system_certificates(curl);
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "kernelpace/" KERNELPACE_VERSION);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT_MS, (long)CONNECT_TIMEOUT_MS);
    if (request->sink) {
        curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
        curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, (long)request->timeout_ms / 1000);
    } else {
        curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, (long)request->timeout_ms);
    }
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_data);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, state);
    curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, on_header);
    curl_easy_setopt(curl, CURLOPT_HEADERDATA, state);
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, on_progress);
    curl_easy_setopt(curl, CURLOPT_XFERINFODATA, request);
}

kp_status kp_http_send(kp_reply *out, kp_arena *arena, kp_http *http,
                       const kp_http_request *request, kp_error *err)
{
    transfer state = {.request = request, .curl = http->curl, .body = {.arena = arena}};
    set_options(http->curl, &state);
    struct curl_slist *headers = NULL;
    for (size_t i = 0; i < request->headers.count; i++) {
        const kp_property *header = &request->headers.items[i];
        headers =
            curl_slist_append(headers, kp_sprintf(arena, "%s: %s", header->key, header->value));
    }
    curl_easy_setopt(http->curl, CURLOPT_HTTPHEADER, headers);
    /* libcurl sends a request again if a kept connection dies before the reply. */
    curl_easy_setopt(http->curl, CURLOPT_FRESH_CONNECT, (long)request->at_most_once);

    CURLcode result = curl_easy_perform(http->curl);
    curl_slist_free_all(headers);
    if (result == CURLE_ABORTED_BY_CALLBACK)
        return kp_fail(err, KP_CANCELLED, "interrupted");
    if (state.sink_errno) {
        errno = state.sink_errno;
        return kp_fail_errno(err, "cannot write the reply to disk");
    }
    if (result == CURLE_WRITE_ERROR)
        return kp_fail(err, KP_UNAVAILABLE, "the reply is too large");
    if (result != CURLE_OK)
        return kp_fail(err, KP_UNAVAILABLE, "%s", curl_easy_strerror(result));
    *out = (kp_reply){.body = kp_buf_str(&state.body), .headers = state.headers};
    curl_easy_getinfo(http->curl, CURLINFO_RESPONSE_CODE, &out->code);
    return KP_OK;
}

kp_status kp_http_status(long code)
{
    static const struct {
        long code;
        kp_status status;
    } meanings[] = {{400, KP_INVALID},    {401, KP_UNAUTHORIZED}, {403, KP_FORBIDDEN},
                    {404, KP_NOT_FOUND},  {408, KP_UNAVAILABLE},  {409, KP_CONFLICT},
                    {410, KP_NOT_FOUND},  {413, KP_TOO_LARGE},    {422, KP_INVALID},
                    {429, KP_UNAVAILABLE}};
    for (size_t i = 0; i < KP_COUNT(meanings); i++)
        if (meanings[i].code == code)
            return meanings[i].status;
    return code >= 500 ? KP_UNAVAILABLE : KP_FAILED;
}

bool kp_http_time(int64_t *out_unix_ms, const kp_reply *reply, const char *header)
{
    const char *text = kp_properties_get(&reply->headers, header);
    time_t seconds = text ? curl_getdate(text, NULL) : -1;
    if (seconds < 0 || seconds > INT64_MAX / 1000)
        return false;
    *out_unix_ms = (int64_t)seconds * 1000;
    return true;
}

bool kp_url_is_loopback(const char *url)
{
    kp_arena scratch = {0};
    kp_url parts;
    bool is_ours = kp_url_parse(&parts, &scratch, url) && kp_equal(parts.scheme, "http");
    if (is_ours && !kp_after(parts.host, "[::1]")) {
        const char *name = kp_str_copy(&scratch, (kp_str){parts.host, strcspn(parts.host, ":")});
        unsigned char address[4];
        is_ours = kp_equal(name, "localhost") ||
                  (inet_pton(AF_INET, name, address) == 1 && address[0] == IN_LOOPBACKNET);
    }
    kp_arena_free(&scratch);
    return is_ours;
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
