/* Python projects, on pytest-benchmark. */
#include "cli/commands/init/plan.h"

#include <string.h>

#define VENV ".kernelpace-venv"
#define PYTHON VENV "/bin/python"
#define PYTEST_FILE "(^|/)(test_[^/]*|[^/]*_test)\\.py$"
#define NO_PACKAGE "(^|/)(tests?|testing|docs?|examples?|scripts|tools|bench[a-z]*)/__init__"

static bool fits(const project *in)
{
    return project_has(in, "^setup\\.(py|cfg)$") ||
           search_first(in->arena, "(^|\n)\\[(project|build-system|tool\\.poetry)\\]",
                        project_read(in, "pyproject.toml"), 0);
}

static bool fits_plain(const project *in)
{
    return project_has(in, "\\.py$");
}

/* The main package's __init__.py, or NULL. */
static const char *main_package(const project *in)
{
    static const char *const places[] = {"^src/", "^", "^(python|lib)/"};
    for (size_t i = 0; i < KP_COUNT(places); i++) {
        kp_strings all =
            project_find(in, kp_sprintf(in->arena, "%s[a-z_][a-z0-9_]*/__init__\\.py$", places[i]));
        kp_strings packages = search_select(in->arena, NO_PACKAGE, &all, false);
        if (packages.count)
            return packages.items[0];
    }
    return NULL;
}

/* The folder that packages are imported from, as a suffix for the checkout's path. */
static const char *import_folder(const project *in)
{
    const char *package = main_package(in);
    if (!package)
        return project_has(in, "^src/.*\\.py$") ? "/src" : "";
    const char *top = search_first(in->arena, "^([^/]+)/[^/]+/__init__", package, 1);
    return top ? kp_sprintf(in->arena, "/%s", top) : "";
}

/* Whether its code cannot be imported until the build has compiled or generated something. */
static bool needs_installing(const project *in)
{
    const char *setup = kp_sprintf(in->arena, "%s\n%s", project_read_code(in, "pyproject.toml"),
                                   project_read_code(in, "setup.py"));
    return search_first(in->arena,
                        "ext[-_]modules|rust_extensions|scikit[-_]build|skbuild|mesonpy|maturin|"
                        "write_to|version[-_]file|package[-_]dir[^\n]*[{,] *[\"']?[a-z]",
                        setup, 0);
}

static void make_environment(plan *out, const project *in)
{
    plan_build(out, "# Each side imports its own code, and all else from the python3 on the PATH.");
    plan_build(out, "python3 -m venv --without-pip --system-site-packages " VENV);
    plan_build(out, "paths=$(echo " VENV "/lib/*/site-packages)/kernelpace.pth");
    plan_build(out, "echo \"$PWD%s\" >\"$paths\"", import_folder(in));
    plan_build(out, "# If that python3 is a venv's, the new venv would not see its packages.");
    plan_build(out, "python3 -c 'import site; print(f\"import site; [*map(site.addsitedir, "
                    "{site.getsitepackages()})]\")' >>\"$paths\"");
    if (needs_installing(in))
        plan_build(out,
                   PYTHON " -m pip install --no-index --no-deps --no-build-isolation --editable .");
    *KP_PUSH(out->arena, &out->needs) = (plan_need){
        "python3 -c 'import pytest_benchmark'",
        "The python3 on the PATH lacks pytest-benchmark. Activate the environment that has your "
        "dependencies, and install pytest-benchmark there."};
}

/* The files with a test that takes the benchmark fixture. */
static kp_strings find_benchmarks(const project *in)
{
    kp_strings all = project_find(in, "\\.py$"), likely = project_holding(in, &all, "benchmark");
    kp_strings files = {0};
    for (size_t i = 0; i < likely.count; i++)
        if (search_first(
                in->arena,
                "def (test|bench)[a-z0-9_]*\\(([^)]*,)?[[:space:]]*benchmark[[:space:]]*[,:)]",
                project_read(in, likely.items[i]), 0))
            *KP_PUSH(in->arena, &files) = likely.items[i];
    return files;
}

/* A folder of benchmarks is named whole, so that new files join. Others are named singly, since
 * collecting every test would slow each run. */
static const char *paths_for_pytest(const plan *out, const kp_strings *files)
{
    kp_buf words = {.arena = out->arena};
    kp_strings odd = search_select(out->arena, PYTEST_FILE, files, false);
    for (size_t i = 0; i < files->count; i++) {
        const char *path = files->items[i];
        const char *folder =
            search_first(out->arena, "^(([^/]*/)*[^/]*(bench|perf)[^/]*)/", path, 1);
        const char *word = kp_sprintf(out->arena, " %s ",
                                      plan_word(out, folder && odd.count == 0 ? folder : path));
        if (!strstr(kp_sprintf(out->arena, "%s ", kp_buf_text(&words)), word))
            kp_buf_append(&words, (kp_str){word, strlen(word) - 1});
    }
    return kp_buf_text(&words);
}

/* The conftest.py files that pytest loads for a benchmark. */
static const char *read_conftests(const project *in, const char *benchmark)
{
    kp_strings all = project_find(in, "(^|/)conftest\\.py$");
    kp_buf text = {.arena = in->arena};
    for (size_t i = 0; i < all.count; i++)
        if (kp_after(benchmark, path_folder(in->arena, all.items[i])))
            kp_buf_puts(&text, project_read(in, all.items[i]));
    return kp_buf_text(&text);
}

static bool imports_gpu_framework(const project *in)
{
    kp_strings files = project_find(in, "\\.py$");
    bool found = false;
    for (size_t i = 0; !found && i < files.count; i++) {
        kp_arena scratch = {0};
        found = search_first(&scratch,
                             "(^|\n)[ \t]*(import|from) +(torch|cupy|jax|triton)([^a-z0-9_]|$)",
                             project_read_into(&scratch, in, files.items[i]), 0) != NULL;
        kp_arena_free(&scratch);
    }
    return found;
}

static void use_benchmarks(plan *out, const project *in)
{
    kp_arena *arena = in->arena;
    kp_strings files = find_benchmarks(in);
    if (files.count == 0)
        return;
    plan_found(out, "pytest-benchmark", &files);
    make_environment(out, in);

    const char *conftest = read_conftests(in, files.items[0]), *device = "";
    search_matches options =
        search_all(arena, "addoption\\([[:space:]]*[\"'](--[a-z0-9_-]+)", conftest);
    kp_buf comment = {.arena = arena};
    for (size_t i = 0; i < options.count; i++) {
        const char *option = options.items[i].groups[1];
        /* Its default is mostly the CPU, even where there is a GPU. */
        if (kp_equal(option, "--device") && strstr(conftest, "cuda"))
            device = " --device=" PLAN_IF_GPU("cuda", "cpu");
        else
            kp_buf_printf(&comment, "%s %s", comment.size ? "" : "Your conftest.py also takes",
                          option);
    }
    if (strstr(conftest, "inductor"))
        *KP_PUSH(arena, &out->notes) =
            "conftest.py may compile each benchmark with inductor, which is slow until its cache "
            "is warm. Start with compare's --filter, or choose another backend in `run`.";
    if (*device)
        *KP_PUSH(arena, &out->notes) =
            "pytest gets --device=cuda where there is a GPU, and else --device=cpu.";
    plan_add_suite(out, (plan_suite){comment.data, "pytest",
                                     kp_sprintf(arena, PYTHON " -m pytest%s%s",
                                                paths_for_pytest(out, &files), device),
                                     .tool = "pytest-benchmark",
                                     .may_use_gpu = imports_gpu_framework(in)});
}

static void add_first_benchmark(plan *out, const project *in)
{
    const char *package = main_package(in);
    const char *name = package ? search_first(in->arena, "([^/]+)/__init__", package, 1) : NULL;
    make_environment(out, in);
    plan_add_file(out, FIRST_FOLDER "test_first.py", "first.py",
                  name ? kp_sprintf(in->arena, "\nimport %s  # noqa: F401\n", name) : "");
    plan_add_suite(out, (plan_suite){.name = "pytest",
                                     .run = PYTHON " -m pytest " FIRST_FOLDER,
                                     .tool = "pytest-benchmark",
                                     .may_use_gpu = imports_gpu_framework(in)});
}

const recipe recipe_python = {"a Python project", fits, use_benchmarks, add_first_benchmark};
const recipe recipe_plain_python = {"Python with no build file", fits_plain, use_benchmarks,
                                    add_first_benchmark};
