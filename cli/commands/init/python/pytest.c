/* Suites for pytest-benchmark and pytest-codspeed. */
#include "cli/commands/init/python/python.h"
#include "cli/commands/init/python/source.h"

#include <string.h>

#define PYTEST_FILE "(^|/)(test_[^/]*|[^/]*_test)\\.py$"
#define FIXTURE \
    "def (test|bench)[a-z0-9_]*\\(([^)]*,)?[[:space:]]*(codspeed_)?benchmark[[:space:]]*[,:)]"
#define MARK "mark\\.(codspeed_)?benchmark\\>"

static bool uses_codspeed(const project *in)
{
    kp_strings files =
        search_select(in->arena, "\\.(py|toml|cfg|ini|ya?ml)$|requirements[^.]*\\.(txt|in)$",
                      &in->all_files, true);
    for (size_t i = 0; in->pinned.path && i < in->files.count; i++)
        if (*project_top_of(in, in->files.items[i]))
            *KP_PUSH(in->arena, &files) = in->files.items[i];
    return project_holding(in, &files, "codspeed").count > 0;
}

/* Without pytest-codspeed, a mark of that name times nothing. */
static kp_strings find_benchmarks(const project *in, bool with_marks)
{
    kp_strings all = project_find(in, "\\.py$"), likely = project_holding(in, &all, "benchmark");
    kp_strings files = {0};
    for (size_t i = 0; i < likely.count; i++) {
        const char *code = python_code(in->arena, project_read(in, likely.items[i]));
        if (!kp_equal(path_name(likely.items[i]), "conftest.py") &&
            search_first(in->arena, with_marks ? FIXTURE "|" MARK : FIXTURE, code, 0))
            *KP_PUSH(in->arena, &files) = likely.items[i];
    }
    return files;
}

/* The file's folder, if that has a name for benchmarks or no other tests; else NULL. */
static const char *folder_of_benchmarks(const project *in, const kp_strings *files,
                                        const char *path)
{
    const char *named = search_first(in->arena, "^(([^/]*/)*[^/]*(bench|perf)[^/]*)/", path, 1);
    const char *folder = path_folder(in->arena, path);
    if (named || !*folder)
        return named;
    kp_strings tests = project_find(in, PYTEST_FILE);
    for (size_t i = 0; i < tests.count; i++)
        if (kp_after(tests.items[i], folder) && !strings_have(files, tests.items[i]))
            return NULL;
    return search_remove(in->arena, "/$", folder);
}

/* A folder of benchmarks is named whole, so that new files join. Others are named singly, since
 * collecting every test would slow each run. */
static const char *paths_for_pytest(const plan *out, const project *in, const kp_strings *files)
{
    kp_buf words = {.arena = out->arena};
    kp_strings odd = search_select(out->arena, PYTEST_FILE, files, false);
    for (size_t i = 0; i < files->count; i++) {
        const char *path = files->items[i];
        const char *folder = folder_of_benchmarks(in, files, path);
        const char *word = kp_sprintf(out->arena, " %s ",
                                      plan_path(out, folder && odd.count == 0 ? folder : path));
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

void python_add_pytest(plan *out, const project *in)
{
    kp_arena *arena = in->arena;
    bool on_codspeed = uses_codspeed(in);
    kp_strings files = find_benchmarks(in, on_codspeed);
    if (files.count == 0)
        return;
    const char *package = on_codspeed ? "pytest-codspeed" : "pytest-benchmark";
    plan_found(out, package, &files);
    python_need(out, on_codspeed ? "pytest_codspeed" : "pytest_benchmark", package);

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
    const char *paths = paths_for_pytest(out, in, &files);
    if (strstr(paths, ".py"))
        *KP_PUSH(arena, &out->notes) =
            "`run` names files of benchmarks one by one, so add each new one there.";
    plan_add_suite(out, (plan_suite){comment.data, "pytest",
                                     kp_sprintf(arena, PYTHON " -m pytest%s%s", paths, device),
                                     .tool = "pytest-benchmark",
                                     .may_use_gpu = python_imports_gpu_framework(in),
                                     .instruments = python_instruments(in, KP_WALL_TIME)});
}
