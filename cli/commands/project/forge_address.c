#include "cli/commands/project/forge_address.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

static const char *kind_by_host(const char *host)
{
    static const char *const marks[][2] = {{"github", "github"}, {".ghe.com", "github"},
                                           {"gitlab", "gitlab"}, {"gitea", "gitea"},
                                           {"forgejo", "gitea"}, {"codeberg", "gitea"}};
    for (size_t i = 0; i < KP_COUNT(marks); i++)
        if (strstr(host, marks[i][0]))
            return marks[i][1];
    return NULL;
}

static const char *api_url_of(kp_arena *arena, const char *kind, const char *site, const char *host)
{
    if (kp_equal(kind, "github") &&
        (kp_equal(host, "github.com") || kp_ends_with(host, ".ghe.com")))
        return kp_sprintf(arena, "https://api.%s", host);
    int version = kp_equal(kind, "github") ? 3 : kp_equal(kind, "gitlab") ? 4 : 1;
    return kp_sprintf(arena, "%s/api/v%d", site, version);
}

/* Takes scheme://[USER@]HOST[:PORT]/PATH and [USER@]HOST:PATH. */
static void read_url(forge_address *out, kp_arena *arena, const char *url)
{
    const char *scheme_end = strstr(url, "://"), *host = scheme_end ? scheme_end + 3 : url;
    const char *path = host + strcspn(host, scheme_end ? "/" : ":/");
    if (!*path || path == host || (!scheme_end && *path == '/'))
        return;
    const char *at = memchr(host, '@', (size_t)(path - host));
    host = at ? at + 1 : host;
    const char *bare_host = kp_str_copy(arena, (kp_str){host, strcspn(host, ":/")});
    out->site = kp_after(url, "http") && scheme_end
                    ? kp_sprintf(arena, "%.*s://%.*s", (int)(scheme_end - url), url,
                                 (int)(path - host), host)
                    : kp_sprintf(arena, "https://%s", bare_host);
    out->repo = path + 1 + (path[1] == '/');
    out->kind = out->kind ? out->kind : kind_by_host(bare_host);
    if (!out->kind)
        return;
    /* Only GitLab has groups within groups. Gitea can be served from a folder of its site. */
    const char *last = strrchr(out->repo, '/');
    const char *before = last ? memrchr(out->repo, '/', (size_t)(last - out->repo)) : NULL;
    if (before && kp_equal(out->kind, "gitea")) {
        out->site = kp_sprintf(arena, "%s/%.*s", out->site, (int)(before - out->repo), out->repo);
        out->repo = before + 1;
    }
    out->api_url = api_url_of(arena, out->kind, out->site, bare_host);
}

forge_address forge_address_of(kp_arena *arena, const char *repository, const char *kind)
{
    char absolute[PATH_MAX];
    if (*repository != '/' && realpath(repository, absolute))
        repository = kp_strdup(arena, absolute); /* The runner starts in another folder. */
    char *path = kp_strdup(arena, repository);
    while (kp_ends_with(path, "/") || kp_ends_with(path, ".git"))
        path[strlen(path) - (kp_ends_with(path, "/") ? 1 : strlen(".git"))] = '\0';

    forge_address out = {path + strlen(path), repository,
                         .kind = kp_equal(kind, "forgejo") ? "gitea" : kind};
    while (out.name > path && out.name[-1] != '/' && out.name[-1] != ':')
        out.name--;
    read_url(&out, arena, path);
    return out;
}
