#include "runner/git/address.h"

#include <ctype.h>
#include <string.h>

static bool is_name(const char *text, const char *marks)
{
    for (const char *c = text; *c; c++)
        if (!isalnum((unsigned char)*c) && !strchr(marks, *c))
            return false;
    return *text && *text != '-';
}

/* `out->text` is the whole URL, in which [USER@]HOST runs from `start` to `end`. */
static kp_status take_host(address *out, kp_arena *arena, const char *start, const char *end,
                           kp_error *err)
{
    char *authority = kp_str_copy(arena, (kp_str){start, (size_t)(end - start)});
    char *at = strrchr(authority, '@');
    out->host = at ? at + 1 : authority;
    if (at)
        *at = '\0';
    bool is_http = kp_after(out->scheme, "http");
    if (!is_name(out->host, ".-_:[]") || (at && !is_http && !is_name(authority, ".-_+@")))
        return kp_fail(err, KP_INVALID, "the address has no valid host or user name");
    size_t path_bytes = strlen(end + (*end == ':'));
    if (is_http)
        out->text = kp_sprintf(arena, "%s://%s%s", out->scheme, out->host, end);
    out->path = out->text + strlen(out->text) - path_bytes;
    return KP_OK;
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
    return rest ? take_host(out, arena, rest, rest + strcspn(rest, "/"), err)
                : take_host(out, arena, text, mark, err);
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
