#include "core/client/url.h"

#include <curl/curl.h>
#include <string.h>

static const char *part_of(kp_arena *arena, CURLU *url, CURLUPart which)
{
    char *part = NULL;
    const char *copy =
        curl_url_get(url, which, &part, 0) == CURLUE_OK ? kp_strdup(arena, part) : NULL;
    curl_free(part);
    return copy;
}

bool kp_url_parse(kp_url *out, kp_arena *arena, const char *text)
{
    const unsigned flags = CURLU_NON_SUPPORT_SCHEME | CURLU_ALLOW_SPACE;
    CURLU *url = curl_url();
    *out = (kp_url){0};
    if (url && curl_url_set(url, CURLUPART_URL, text, flags) == CURLUE_OK) {
        const char *host = part_of(arena, url, CURLUPART_HOST);
        const char *port = part_of(arena, url, CURLUPART_PORT);
        *out = (kp_url){part_of(arena, url, CURLUPART_SCHEME), part_of(arena, url, CURLUPART_USER),
                        part_of(arena, url, CURLUPART_PASSWORD),
                        .host = host && port ? kp_sprintf(arena, "%s:%s", host, port) : host};
    }
    curl_url_cleanup(url);

    /* libcurl also takes one slash or three, and its path is not as written: "" becomes "/". */
    const char *authority = kp_after(text + strcspn(text, ":"), "://");
    if (!out->host || !authority || *authority == '/')
        return false;
    out->rest = authority + strcspn(authority, "/?#");
    return true;
}
