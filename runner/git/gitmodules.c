/* libgit2 reads a configuration only from a file, and would follow its includes. */
#include "runner/git/gitmodules.h"

#include "core/base/map.h"
#include "runner/git/handles.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

enum { LIMIT_BYTES = 1 << 20 };
#define BLANKS " \t\r"

/* Reads to `stop`, a comment or the line's end, by git's rules for quotes and backslashes. */
static const char *read_value(const char **at, kp_arena *arena, char stop)
{
    kp_buf value = {.arena = arena};
    size_t kept = 0;
    bool quoted = false;
    const char *c = *at + strspn(*at, BLANKS);
    for (; *c && *c != '\n' && (quoted || (*c != stop && *c != '#' && *c != ';')); c++) {
        bool escaped = *c == '\\' && c[1];
        c += escaped;
        if (!escaped && *c == '"')
            quoted = !quoted;
        else if (*c != '\n')
            kp_buf_putc(&value, *c);
        if (quoted || !isspace((unsigned char)*c))
            kept = value.size;
    }
    *at = c;
    return kp_str_copy(arena, (kp_str){kp_buf_text(&value), kept});
}

/* NULL for a section of another kind. A name may come twice. */
static repo_submodule *read_header(const char **at, kp_map *by_name, kp_arena *arena)
{
    static const char start[] = "[submodule ";
    bool is_ours = strncasecmp(*at, start, strlen(start)) == 0;
    *at += is_ours ? strlen(start) : 1;
    const char *name = read_value(at, arena, ']');
    *at += **at == ']';
    repo_submodule *section = is_ours ? kp_map_get(by_name, name) : NULL;
    if (is_ours && !section) {
        section = KP_NEW(arena, repo_submodule, 1);
        section->name = name;
        kp_map_put(by_name, arena, name, section);
    }
    return section;
}

static kp_map sections_by_path(kp_arena *arena, const char *at)
{
    kp_map by_name = {0}, by_path = {0};
    repo_submodule *section = NULL;
    while (*(at += strspn(at, BLANKS "\n\xEF\xBB\xBF"))) {
        if (*at == '[') {
            section = read_header(&at, &by_name, arena);
            continue;
        }
        const char *key = read_value(&at, arena, '=');
        if (*at == '=' && section) {
            at++;
            const char *value = read_value(&at, arena, '\n');
            if (strcasecmp(key, "path") == 0)
                kp_map_put(&by_path, arena, value, section);
            else if (strcasecmp(key, "url") == 0)
                section->url = value;
            else if (strcasecmp(key, "update") == 0)
                section->inactive = kp_equal(value, "none");
        }
        at += strcspn(at, "\n");
    }
    return by_path;
}

kp_status repo_list_submodules(repo_submodules *out, repo *from, const char *tree, kp_error *err)
{
    *out = (repo_submodules){0};
    git_index *index = NULL;
    int code = repo_index_of(&index, from, tree);
    for (size_t i = 0; code == 0 && i < git_index_entrycount(index); i++) {
        const git_index_entry *entry = git_index_get_byindex(index, i);
        if (entry->mode == GIT_FILEMODE_COMMIT)
            *KP_PUSH(from->arena, out) =
                (repo_submodule){.path = kp_strdup(from->arena, entry->path),
                                 .commit = repo_id_text(from, &entry->id)};
    }
    git_index_free(index);
    KP_TRY(repo_check(code, err, "read the tree %s", tree));
    if (out->count == 0)
        return KP_OK;

    kp_str text = {"", 0};
    kp_status status = repo_read_file(&text, from, tree, ".gitmodules", LIMIT_BYTES, err);
    KP_TRY(status == KP_NOT_FOUND ? KP_OK : status);
    kp_map sections = sections_by_path(from->arena, text.data);
    for (size_t i = 0; i < out->count; i++) {
        repo_submodule *each = &out->items[i];
        const repo_submodule *said = kp_map_get(&sections, each->path);
        if (said)
            *each =
                (repo_submodule){each->path, each->commit, said->name, said->url, said->inactive};
    }
    return KP_OK;
}

repo *repo_open_submodule(bool *checked_out, const repo *user, const repo_submodule *submodule)
{
    kp_arena *arena = user->arena;
    repo *found =
        repo_open_at(arena, kp_sprintf(arena, "%s%s", repo_folder(user), submodule->path));
    *checked_out = found && !git_repository_is_bare(found->git);
    if (found || !submodule->name || strstr(submodule->name, ".."))
        return found;
    /* git keeps the clone of a submodule that this branch does not have. */
    return repo_open_bare_at(
        arena, kp_sprintf(arena, "%smodules/%s", git_repository_path(user->git), submodule->name));
}
