#include "core/base/crypto.h"
#include "server/forge/client.h"

#include <ctype.h>
#include <string.h>

/* Anything else could end a header or an address. */
static bool is_visible_ascii(const char *text)
{
    const char *at = text;
    while (isascii((unsigned char)*at) && isgraph((unsigned char)*at))
        at++;
    return at > text && !*at;
}

static kp_status check_url(const forge *kind, const char *url, kp_error *err)
{
    if (!url)
        return kind->dialect->public_url
                   ? KP_OK
                   : kp_fail(err, KP_INVALID, "api_url is required, as %s has no public address",
                             kind->title);
    const char *host =
        kp_after(url, "https://") ? kp_after(url, "https://") : kp_after(url, "http://");
    if (!host || !*host || *host == '/' || !is_visible_ascii(host) || strpbrk(host, "@?#\\"))
        return kp_fail(
            err, KP_INVALID,
            "api_url must start with http:// or https://, and hold no password or query");
    return KP_OK;
}

/* The number of names between slashes, or 0 if one of them is no name. */
static size_t count_names(const char *repo)
{
    for (size_t count = 1;; count++) {
        size_t size = 0;
        while (isalnum((unsigned char)repo[size]) || (repo[size] && strchr("-_.", repo[size])))
            size++;
        if (strspn(repo, ".") == size || (repo[size] && repo[size] != '/'))
            return 0;
        if (!repo[size])
            return count;
        repo += size + 1;
    }
}

static kp_status check_repo(const forge *kind, const char *repo, kp_error *err)
{
    size_t count = repo ? count_names(repo) : 0;
    if (kind->dialect->has_projects ? count >= 1 : count == 2)
        return KP_OK;
    return kp_fail(err, KP_INVALID, "repo must be the repository's path on %s, such as %s",
                   kind->title, kind->dialect->has_projects ? "group/subgroup/name" : "owner/name");
}

static kp_status check_app(const forge *kind, kp_arena *arena, const forge_settings *settings,
                           kp_error *err)
{
    if (!kind->dialect->sign_in_as_app)
        return kp_fail(err, KP_INVALID, "app_id and app_key are for GitHub; %s takes a token",
                       kind->title);
    if (!settings->app_id || !settings->app_key)
        return kp_fail(err, KP_INVALID, "an App needs both app_id and app_key");
    if (!is_visible_ascii(settings->app_id))
        return kp_fail(err, KP_INVALID, "app_id must be the App's id or its client id");
    const char *jwt;
    kp_status status = kp_jwt_rs256(&jwt, arena, settings->app_key, kp_str_of("{}"), err);
    return status == KP_OK ? KP_OK : kp_context(err, status, "app_key");
}

bool forge_can_post(const forge_settings *settings)
{
    return settings->token || (settings->app_id && settings->app_key);
}

kp_status forge_check_settings(kp_arena *arena, const forge_settings *settings, kp_error *err)
{
    const forge *kind;
    KP_TRY(forge_find(&kind, settings->kind ? settings->kind : "", err));
    if (settings->token && !is_visible_ascii(settings->token))
        return kp_fail(err, KP_INVALID, "token must be one word of ASCII, with no white space");
    if (settings->app_id || settings->app_key)
        KP_TRY(check_app(kind, arena, settings, err));
    if (settings->api_url || forge_can_post(settings))
        KP_TRY(check_url(kind, settings->api_url, err));
    if (settings->repo || forge_can_post(settings))
        KP_TRY(check_repo(kind, settings->repo, err));
    return KP_OK;
}

const char *forge_api_url(const forge *kind, kp_arena *arena, const char *given)
{
    const forge_dialect *dialect = kind->dialect;
    if (!given && !dialect->public_url)
        return NULL;
    kp_str url = kp_str_of(given ? given : dialect->public_url);
    while (url.data[url.size - 1] == '/')
        url.size--;
    return dialect->api_url(arena, kp_str_copy(arena, url));
}

kp_status forge_client_open(forge_client **out, kp_arena *arena, const forge_settings *settings,
                            bool (*cancelled)(void *context), void *context, kp_error *err)
{
    KP_TRY(forge_check_settings(arena, settings, err));
    if (!forge_can_post(settings))
        return kp_fail(err, KP_INVALID, "the forge's token is not set");
    const forge *kind;
    KP_TRY(forge_find(&kind, settings->kind, err));
    *out = KP_NEW(arena, forge_client, 1);
    **out = (forge_client){
        .kind = kind,
        .api_url = forge_api_url(kind, arena, settings->api_url),
        .repo_path = kind->dialect->has_projects
                         ? kp_sprintf(arena, "/projects/%s", kp_url_escape(arena, settings->repo))
                         : kp_sprintf(arena, "/repos/%s", settings->repo),
        .app_id = kp_strdup(arena, settings->app_id),
        .app_key = kp_strdup(arena, settings->app_key),
        .cancelled = cancelled,
        .context = context,
        .replies = etags_new(arena),
        .token_arena = kp_arena_nested(arena),
        .token = settings->app_id ? NULL : kp_strdup(arena, settings->token),
    };
    return kp_http_open(&(*out)->http, arena, err);
}
