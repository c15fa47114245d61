#include "server/http/transport/credentials.h"

#include <string.h>
#include <strings.h>

#define COOKIE "kernelpace_session="
#define SIGN_IN_COOKIE "kernelpace_sign_in="

const char *http_bearer_token(const http_exchange *x)
{
    static const char scheme[] = "Bearer ";
    const char *header = kp_properties_get(&x->headers, "authorization");
    if (!header || strncasecmp(header, scheme, strlen(scheme)) != 0)
        return NULL;
    header += strlen(scheme);
    return header + strspn(header, " ");
}

static const char *cookie_value(const http_exchange *x, const char *name)
{
    const char *value = NULL;
    for (const char *at = kp_properties_get(&x->headers, "cookie"); at && *at && !value;) {
        size_t size = strcspn(at, ";");
        value = kp_after(kp_str_copy(x->call.arena, (kp_str){at, size}), name);
        at += size + strspn(at + size, "; ");
    }
    return value;
}

static void set_cookie(http_exchange *x, const char *name, const char *value, int lasts_s,
                       const char *same_site)
{
    kp_properties_set(&x->reply.headers, x->call.arena, "Set-Cookie",
                      kp_sprintf(x->call.arena, "%s%s; Path=/; Max-Age=%d; HttpOnly; SameSite=%s%s",
                                 name, value, lasts_s, same_site,
                                 kp_after(x->public_url, "https://") ? "; Secure" : ""));
}

kp_status http_session_cookie(const char **out, const http_exchange *x, kp_error *err)
{
    *out = cookie_value(x, COOKIE);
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
    set_cookie(x, COOKIE, secret ? secret : "", secret ? SESSION_S : 0, "Strict");
}

const char *http_sign_in_cookie(const http_exchange *x)
{
    return cookie_value(x, SIGN_IN_COOKIE);
}

/* It must come along when the forge sends the browser back. */
void http_set_sign_in_cookie(http_exchange *x, const char *secret)
{
    enum { SIGN_IN_S = 15 * 60 };
    set_cookie(x, SIGN_IN_COOKIE, secret, SIGN_IN_S, "Lax");
}
