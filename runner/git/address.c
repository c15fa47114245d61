#include "runner/git/address.h"

#include "core/client/url.h"

#include <ctype.h>
#include <string.h>

#define BAD_NAMES "the address has no valid host or user name"

static bool is_name(const char *text, const char *marks)
{
    for (const char *c = text; *c; c++)
        if (!isalnum((unsigned char)*c) && !strchr(marks, *c))
            return false;
    return *text && *text != '-';
}

static kp_status check_names(const char *user, const char *host, kp_error *err)
{
    if (is_name(host, ".-_:[]") && (!user || is_name(user, ".-_+@")))
        return KP_OK;
    return kp_fail(err, KP_INVALID, BAD_NAMES);
}

/* [USER@]HOST:PATH is git's own form, and no URL. */
static kp_status read_scp_form(address *out, kp_arena *arena, const char *colon, kp_error *err)
{
    char *login = kp_str_copy(arena, (kp_str){out->text, (size_t)(colon - out->text)});
    char *at = strrchr(login, '@');
    if (at)
        *at = '\0';
    out->host = at ? at + 1 : login;
    out->path = colon + 1;
    return check_names(at ? login : NULL, out->host, err);
}

/* A login may hold an @, as in ssh://me@example.com@host, which libcurl refuses. The login is only
 * checked and never used, so another character can stand in. */
static const char *with_one_at_sign(kp_arena *arena, const char *url)
{
    char *copy = kp_strdup(arena, url);
    for (char *c = strstr(copy, "://") + strlen("://"); *c && *c != '/'; c++)
        if (*c == '@' && c[1 + strcspn(c + 1, "@/")] == '@')
            *c = '_';
    return copy;
}

static kp_status read_url(address *out, kp_arena *arena, kp_error *err)
{
    kp_url url;
    bool is_valid = kp_url_parse(&url, arena, with_one_at_sign(arena, out->text));
    bool is_http = kp_after(out->scheme, "http");
    if (!is_valid || (*url.rest && *url.rest != '/') || (url.password && !is_http))
        return kp_fail(err, KP_INVALID, BAD_NAMES);
    out->host = url.host;
    if (is_http)
        out->text = kp_sprintf(arena, "%s://%s%s", out->scheme, url.host, url.rest);
    out->path = out->text + strlen(out->text) - strlen(url.rest);
    return check_names(is_http ? NULL : url.user, url.host, err);
}

kp_status address_parse(address *out, kp_arena *arena, const char *text, kp_error *err)
{
    static const char *const schemes[] = {"http", "https", "ssh", "git", NULL};
    for (const char *c = text; *c; c++)
        if (iscntrl((unsigned char)*c))
            return kp_fail(err, KP_INVALID, "the address has a control character");
    if (kp_after(text, "file:///"))
        text += strlen("file://");
    *out = (address){.text = text, .path = text};
    const char *mark = text + strcspn(text, ":/");
    if (*mark != ':')
        return *text ? KP_OK : kp_fail(err, KP_INVALID, "the address is empty");

    const char *rest = kp_after(mark, "://");
    out->scheme = rest ? kp_str_copy(arena, (kp_str){text, (size_t)(mark - text)}) : "ssh";
    if (mark[1] == ':' || kp_word_index(out->scheme, schemes) < 0)
        return kp_fail(err, KP_INVALID, "the address must be https, http, ssh, git or a path");
    return rest ? read_url(out, arena, err) : read_scp_form(out, arena, mark, err);
}

kp_status address_resolve(address *out, kp_arena *arena, const address *parent, const char *text,
                          kp_error *err)
{
    if (!kp_after(text, "./") && !kp_after(text, "../"))
        return address_parse(out, arena, text, err);
    const char *path = parent->path;
    size_t size = strlen(path);
    for (;; text = strchr(text, '/') + 1) {
        while (size && path[size - 1] == '/')
            size--;
        if (kp_after(text, "./"))
            continue;
        if (!kp_after(text, "../"))
            break;
        if (size == 0)
            return kp_fail(err, KP_INVALID, "the address leads above the top of %s", parent->text);
        while (size && path[size - 1] != '/')
            size--;
    }
    int kept = (int)(path - parent->text) + (int)size;
    const char *slash = size || *path == '/' ? "/" : "";
    KP_TRY(address_parse(out, arena, kp_sprintf(arena, "%.*s%s%s", kept, parent->text, slash, text),
                         err));
    if (!kp_equal(out->host, parent->host))
        return kp_fail(err, KP_INVALID, "the relative address leaves the host of %s", parent->text);
    return KP_OK;
}
