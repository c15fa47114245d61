/* Finds out whether the build may download something. Its files are not run, so a download that an
 * option switches off counts too. */
#include "cli/commands/init/plan.h"

#define CMAKE_FILE "(^|/)CMakeLists\\.txt$|\\.cmake$"
#define BY_CMAKE "cmake -B|pip install", "^CMakeLists\\.txt$", CMAKE_FILE
#define NOT_BUILT "(^|/)(tests?|examples?|samples?|docs?|ci|\\.[^/]+)/"

static const struct {
    const char *command; /* In our build. */
    const char *top;     /* A file that the project must have. */
    const char *files, *mark, *title;
} downloaders[] = {
    {BY_CMAKE, "\\<rapids_cpm_[a-z]+ *\\(|RAPIDS\\.cmake", "rapids-cmake"},
    {BY_CMAKE, "\\<CPM(Add|Find)Package *\\(", "CPM"},
    {BY_CMAKE, "\\<FetchContent_Declare *\\([^)]*\\<(GIT_REPOSITORY|URL)\\>", "FetchContent"},
    {BY_CMAKE, "\\<ExternalProject_Add *\\([^)]*\\<(GIT_REPOSITORY|URL)\\>", "ExternalProject"},
    {BY_CMAKE, "\\<file *\\([[:space:]]*DOWNLOAD\\>", "file(DOWNLOAD)"},
    {BY_CMAKE, "\\<hunter_add_package *\\(|\\<conan_cmake_[a-z]+ *\\(", "a package manager"},
    {BY_CMAKE, "\\<add_subdirectory *\\(([^) ]*/)?nvbench[) ]",
     "NVBench, which fetches its own parts"},
    {"meson setup|pip install", "^meson\\.build$", "^subprojects/[^/]*\\.wrap$",
     "url *=", "a Meson wrap"},
    {"pip install", ".", "^(setup|_?build[a-z_]*)\\.py$",
     "\\<url(open|retrieve)\\(|requests\\.get\\(|\"(pip\", *\"install|git\", *\"clone)\"",
     "pip, git or a URL"},
    {"^make -j", "^(GNU)?makefile$", "^(GNU)?makefile$", "\\<(curl|wget|git clone) ",
     "a download in a rule"},
    {"cargo |pip install", "^Cargo\\.toml$", "(^|/)Cargo\\.toml$", "dependencies[].]", "crates"},
    {"go test", "^go\\.mod$", "^go\\.mod$", "\nrequire\\>", "Go modules"},
};

/* A folder of tests or examples is built only if it has benchmarks. */
static bool is_built(const plan *self, const char *path)
{
    const char *folder = path_folder(self->arena, path);
    for (size_t i = 0; i < self->benchmark_files.count; i++)
        if (kp_after(self->benchmark_files.items[i], folder))
            return true;
    return !search_first(self->arena, NOT_BUILT, path, 0);
}

void plan_network(plan *self, const project *in)
{
    kp_arena *arena = self->arena;
    bool has_copies =
        search_select(arena, "^vendor/(modules\\.txt|.*/Cargo\\.toml)$", &in->all_files, true)
            .count;
    for (size_t i = 0; i < KP_COUNT(downloaders) && !has_copies; i++) {
        if (!search_select(arena, downloaders[i].command, &self->build, true).count ||
            !project_has(in, downloaders[i].top))
            continue;
        kp_strings files = search_select(arena, downloaders[i].files, &in->all_files, true);
        for (size_t j = 0; j < files.count; j++) {
            const char *path = files.items[j];
            if (is_built(self, path) &&
                search_first(arena, downloaders[i].mark, project_read_code(in, path), 0)) {
                self->download = kp_sprintf(arena, "%s uses %s", path, downloaders[i].title);
                return;
            }
        }
    }
}
