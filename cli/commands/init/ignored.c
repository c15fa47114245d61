/* Chooses `ignore_paths`. A wrong entry hides regressions, and a missing one only costs a build, so
 * whatever might be read is left out. */
#include "cli/commands/init/plan.h"

#include <ctype.h>
#include <string.h>

/* These are sought only at the repository's top. Further down, Markdown can be a test's input. */
#define FOLDER                                                                               \
    "^(docs?|documentation|changes|changelogs?(\\.d)?|news(fragments)?|release[-_]?notes|"   \
    "licen[cs]es|\\.(changeset|github|gitlab|gitea|forgejo|circleci|buildkite|devcontainer|" \
    "vscode))/"
#define PROSE                                                                        \
    "^[a-z0-9_.-]+\\.(md|rst|adoc)$|^(readme|changelog|changes|news|authors|notice|" \
    "contributors|maintainers|codeowners|copying|copyright|licen[cs]e(-[a-z0-9]+)?)(\\.txt)?$"
#define SETTINGS                                                                     \
    "^(\\.?(gitlab-ci|travis|readthedocs|pre-commit-config|codecov|mkdocs)\\.ya?ml|" \
    "\\.editorconfig|\\.mailmap|citation\\.cff)$"
/* Builds copy these into a package's description, which makes nothing slower. */
#define PACKAGED "^(readme|licen[cs]e|copying|notice)"

#define BUILD_FILE                                                                              \
    "(^|/"                                                                                      \
    ")(CMakeLists\\.txt|(GNU)?makefile|meson\\.build|build\\.rs|setup\\.py|Cargo\\.toml)$|\\.(" \
    "cmake|mk)$"
#define COMPILED "\\.(c|cc|cpp|cxx|cu|h|hh|hpp|cuh|rs|go|pyx)$"
#define SOURCE COMPILED "|\\.(py|sh)$"
#define FOR_BENCHMARKS "bench|perf|(^|/)conftest\\.py$"

typedef struct {
    const char *path;
    bool is_packaged;
    bool may_be_read;
} candidate;

typedef KP_LIST(candidate) candidates;

typedef enum { BY_SOURCE, BY_BUILD, BY_BENCHMARK } reader;

static bool is_in_word(char c)
{
    return isalnum((unsigned char)c) || c == '_';
}

static bool follows(const char *text, const char *at, const char *before)
{
    size_t size = strlen(before);
    return (size_t)(at - text) >= size && strncmp(at - size, before, size) == 0;
}

/* Whether the text has the name as a word, or with `as_path`, at the start of a relative path. */
static bool mentions(const char *text, const char *name, bool as_path)
{
    for (const char *at = text; (at = strstr(at, name)); at++) {
        char after = at[strlen(name)];
        if ((at > text && is_in_word(at[-1])) || is_in_word(after))
            continue;
        bool is_quoted = follows(text, at, "\"") || follows(text, at, "'") ||
                         follows(text, at, "<") || follows(text, at, "./");
        bool is_included = follows(text, at, "go:embed ") || follows(text, at, "import ");
        if (!as_path || is_included || (is_quoted && strchr("\"'/", after)))
            return true;
    }
    return false;
}

static void note_mentions(const candidates *all, const char *text, reader by)
{
    for (size_t i = 0; i < all->count; i++) {
        candidate *one = &all->items[i];
        if (by == BY_BENCHMARK || !one->is_packaged)
            one->may_be_read |= mentions(text, one->path, by == BY_SOURCE);
    }
}

static candidate *folder_of(const candidates *all, const char *path)
{
    for (size_t i = 0; i < all->count; i++) {
        const char *rest = kp_after(path, all->items[i].path);
        if (rest && *rest == '/')
            return &all->items[i];
    }
    return NULL;
}

/* What is in a folder that will be ignored, such as the manual's own Makefile, is not run. */
static void read_files(const candidates *all, const project *in, kp_strings files, reader by)
{
    for (size_t i = 0; i < files.count; i++) {
        const candidate *folder = folder_of(all, files.items[i]);
        if (folder && !folder->may_be_read)
            continue;
        kp_arena scratch = {0};
        note_mentions(all, project_read_into(&scratch, in, files.items[i]), by);
        kp_arena_free(&scratch);
    }
}

static void keep_folders_of(const candidates *all, kp_strings files)
{
    for (size_t i = 0; i < files.count; i++) {
        candidate *folder = folder_of(all, files.items[i]);
        if (folder)
            folder->may_be_read = true;
    }
}

static candidates find_candidates(const project *in)
{
    kp_arena *arena = in->arena;
    candidates all = {0};
    kp_strings inside = search_select(arena, FOLDER, &in->all_files, true);
    for (size_t i = 0; i < inside.count; i++) {
        const char *path = inside.items[i];
        if (!folder_of(&all, path))
            *KP_PUSH(arena, &all) =
                (candidate){.path = kp_str_copy(arena, (kp_str){path, strcspn(path, "/")})};
    }
    kp_strings files = project_find(in, PROSE "|" SETTINGS);
    for (size_t i = 0; i < files.count; i++)
        *KP_PUSH(arena, &all) =
            (candidate){files.items[i],
                        .is_packaged = search_first(arena, PACKAGED, files.items[i], 0) != NULL};
    return all;
}

void plan_ignore_paths(plan *self, const project *in)
{
    candidates all = find_candidates(in);
    kp_strings sources = project_find(in, SOURCE);
    kp_strings for_benchmarks = search_select(in->arena, FOR_BENCHMARKS, &sources, true);
    keep_folders_of(&all, project_find(in, COMPILED "|^[^/]+/__init__\\.py$"));
    keep_folders_of(&all, for_benchmarks);
    keep_folders_of(&all, self->benchmark_files);

    read_files(&all, in, project_find(in, BUILD_FILE), BY_BUILD);
    read_files(&all, in, sources, BY_SOURCE);
    read_files(&all, in, for_benchmarks, BY_BENCHMARK);
    read_files(&all, in, self->benchmark_files, BY_BENCHMARK);
    for (size_t i = 0; i < all.count; i++)
        if (!all.items[i].may_be_read)
            *KP_PUSH(self->arena, &self->ignore_paths) = all.items[i].path;
}
