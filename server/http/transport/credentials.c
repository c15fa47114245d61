#include "server/http/transport/credentials.h"

#include <string.h>
#include <strings.h>

#define COOKIE "kernelpace_session="

const char *http_bearer_token(const http_exchange *x)
{
    static const char scheme[] = "Bearer ";
    const char *header = kp_properties_get(&x->headers, "authorization");
    if (!header || strncasecmp(header, scheme, strlen(scheme)) != 0)
        return NULL;
    header += strlen(scheme);
    return header + strspn(header, " ");
}

kp_status http_session_cookie(const char **out, const http_exchange *x, kp_error *err)
{
    *out = NULL;
    for (const char *at = kp_properties_get(&x->headers, "cookie"); at && *at && !*out;) {
        size_t size = strcspn(at, ";");
        *out = kp_after(kp_str_copy(x->call.arena, (kp_str){at, size}), COOKIE);
        at += size + strspn(at + size, "; ");
    }
    /* SameSite does not keep out a neighbouring subdomain or port. Those cannot add a header of
     * their own without asking first, and we never agree. */
    const char *site = kp_properties_get(&x->headers, "sec-fetch-site");
    bool reads = kp_equal(x->method, "GET") || kp_equal(x->method, "HEAD");
    bool from_our_page = kp_properties_get(&x->headers, "x-kernelpace-page") &&
                         (!site || kp_equal(site, "same-origin"));
    if (*out && !reads && !from_our_page)
        return kp_fail(err, KP_FORBIDDEN,
                       "a session changes things only from the dashboard; send a token");
    return KP_OK;
}

void http_set_session_cookie(http_exchange *x, const char *secret)
{
    /* Strict costs nothing: a link from a forge loads only the page, which then asks for its data.
     */
    kp_properties_set(&x->reply.headers, x->call.arena, "Set-Cookie",
                      kp_sprintf(x->call.arena,
                                 COOKIE "%s; Path=/; Max-Age=%d; HttpOnly; SameSite=Strict%s",
                                 secret ? secret : "", secret ? SESSION_S : 0,
                                 kp_after(x->public_url, "https://") ? "; Secure" : ""));
}
