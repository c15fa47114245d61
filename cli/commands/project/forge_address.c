#include "cli/commands/project/forge_address.h"

#include "runner/git/address.h"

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

static void read_url(forge_address *out, kp_arena *arena, const char *url)
{
    address place;
    kp_error ignored;
    if (address_parse(&place, arena, url, &ignored) != KP_OK || !place.scheme || !*place.path)
        return;
    const char *bare_host = kp_str_copy(arena, (kp_str){place.host, strcspn(place.host, ":")});
    out->site = kp_after(place.scheme, "http")
                    ? kp_sprintf(arena, "%s://%s", place.scheme, place.host)
                    : kp_sprintf(arena, "https://%s", bare_host);
    out->repo = place.path + strspn(place.path, "/");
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
