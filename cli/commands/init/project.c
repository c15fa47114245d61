#include "cli/commands/init/project.h"

#include "core/base/file.h"

#include <string.h>

/* YAML takes the last three as ends of lines too. */
#define LINE_END "[[:cntrl:]]|\u2028|\u2029|\xc2\x85"
#define FOREIGN                                                                         \
    "(^|/)((3rd|third)[-_]?party|extern(al)?s?|vendor|_?deps|subprojects|node_modules|" \
    "site-packages|CMakeFiles|\\.[^/]*)/|" LINE_END "|^" FIRST_FOLDER "|^" FIRST_RUST_FILE

enum { FILE_LIMIT_BYTES = 2 << 20 };

kp_status project_open(project *out, kp_arena *arena, const char *dir, kp_error *err)
{
    repo *git;
    kp_strings all;
    KP_TRY(repo_open_user(&git, arena, dir, err));
    KP_TRY(repo_list_files(&all, git, err));
    *out = (project){arena, git, repo_folder(git), search_select(arena, FOREIGN, &all, false),
                     .all_files = all};
    return KP_OK;
}

const char *project_top_of(const project *in, const char *path)
{
    const char *rest = in->pinned.path ? kp_after(path, in->pinned.path) : NULL;
    return rest && *rest == '/' ? kp_sprintf(in->arena, "%s/", in->pinned.path) : "";
}

kp_strings project_find(const project *in, const char *pattern)
{
    return search_select(in->arena, pattern, &in->files, true);
}

bool project_has(const project *in, const char *pattern)
{
    return project_find(in, pattern).count > 0;
}

const char *project_read_into(kp_arena *arena, const project *in, const char *path)
{
    kp_str text;
    kp_error unread;
    const char *top = project_top_of(in, path);
    const char *full =
        kp_sprintf(arena, "%s%s", *top ? in->pinned_folder : in->folder, kp_after(path, top));
    return kp_file_read(&text, arena, full, FILE_LIMIT_BYTES, &unread) == KP_OK ? text.data : "";
}

kp_strings project_holding(const project *in, const kp_strings *files, const char *text)
{
    kp_strings holding = {0};
    for (size_t i = 0; i < files->count; i++) {
        kp_arena scratch = {0};
        if (strstr(project_read_into(&scratch, in, files->items[i]), text))
            *KP_PUSH(in->arena, &holding) = files->items[i];
        kp_arena_free(&scratch);
    }
    return holding;
}

const char *project_read(const project *in, const char *path)
{
    return project_read_into(in->arena, in, path);
}

const char *project_read_code(const project *in, const char *path)
{
    return search_remove(in->arena, "#[^\n]*", project_read(in, path));
}

const char *path_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *path_folder(kp_arena *arena, const char *path)
{
    return kp_str_copy(arena, (kp_str){path, (size_t)(path_name(path) - path)});
}

const char *path_above(kp_arena *arena, const char *folder)
{
    return *folder ? path_folder(arena, kp_str_copy(arena, (kp_str){folder, strlen(folder) - 1}))
                   : "";
}

bool strings_have(const kp_strings *all, const char *text)
{
    for (size_t i = 0; i < all->count; i++)
        if (kp_equal(all->items[i], text))
            return true;
    return false;
}
