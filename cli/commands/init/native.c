#include "cli/commands/init/native.h"

#include <string.h>

/* Where the programs that were searched for are linked. */
#define LINKS ".kernelpace"

static const struct {
    const char *name, *title;
    const char *source_mark, *program_mark;
    const char *source_pattern; /* Where the mark is not enough, or NULL. */
} tools[] = {
    {"nvbench", "NVBench", "NVBENCH_BENCH", "_ZN7nvbench", NULL},
    {"google-benchmark", "Google Benchmark", "benchmark::State", "_ZN9benchmark", NULL},
    {"kernelpace", "our harness", "KP_MAIN(", "KERNELPACE_FD", NULL},
    {"catch2", "Catch2", "BENCHMARK", "BenchmarkFunction5modelIZ",
     "\\<(CATCH_)?(TEST_CASE[A-Z_]*|TEMPLATE_[A-Z_]*TEST_CASE[A-Z_]*|SCENARIO) *\\(.*[ "
     "\t\n{](CATCH_)?BENCHMARK(_ADVANCED)? *\\("},
};

static kp_strings sources_of_tool(const project *in, const kp_strings *all, size_t tool)
{
    kp_strings marked = project_holding(in, all, tools[tool].source_mark), sure = {0};
    for (size_t i = 0; i < marked.count; i++)
        if (!tools[tool].source_pattern || search_first(in->arena, tools[tool].source_pattern,
                                                        project_read(in, marked.items[i]), 0))
            *KP_PUSH(in->arena, &sure) = marked.items[i];
    return sure;
}

native_sources native_find_benchmarks(plan *out, const project *in)
{
    kp_strings all = project_find(in, NATIVE_SOURCE), files[KP_COUNT(tools)];
    size_t most = 0;
    for (size_t i = 0; i < KP_COUNT(tools); i++) {
        files[i] = sources_of_tool(in, &all, i);
        most = files[i].count > files[most].count ? i : most;
    }
    native_sources sources = {0};
    for (size_t turn = 0; turn < KP_COUNT(tools); turn++) {
        size_t i = (most + turn) % KP_COUNT(tools);
        if (files[i].count)
            plan_found(out, tools[i].title, &files[i]);
        for (size_t j = 0; j < files[i].count; j++)
            *KP_PUSH(in->arena, &sources) =
                (native_source){files[i].items[j], tools[i].name, tools[i].title};
    }
    return sources;
}

/* A makefile may name the source's object instead. */
static bool is_source_of(kp_arena *arena, const char *source, const native_target *target)
{
    search_matches words = search_all(arena, "[a-z0-9_.+/-]+", target->arguments);
    const char *object = kp_sprintf(arena, "%s.o", search_remove(arena, NATIVE_SOURCE, source));
    for (size_t i = 0; i < words.count; i++) {
        /* What a variable leaves of ${CMAKE_CURRENT_SOURCE_DIR}/a.cpp starts with a slash. */
        const char *word = search_remove(arena, "^\\.?/", words.items[i].groups[0]);
        const char *path = kp_sprintf(arena, "%s%s", target->folder, word);
        if (kp_equal(path, source) || kp_equal(path, object))
            return true;
    }
    return false;
}

const char *native_add_targets(plan *out, const native_targets *targets,
                               const native_sources *sources)
{
    const char **tool_of = KP_NEW(out->arena, const char *, targets->count);
    for (size_t i = 0; i < sources->count; i++) {
        bool covered = false;
        for (size_t j = 0; j < targets->count; j++) {
            kp_arena scratch = {0};
            if (is_source_of(&scratch, sources->items[i].path, &targets->items[j])) {
                covered = true;
                tool_of[j] = sources->items[i].tool;
            }
            kp_arena_free(&scratch);
        }
        if (!covered)
            return NULL;
    }
    kp_buf names = {.arena = out->arena};
    for (size_t i = 0; i < targets->count; i++) {
        const native_target *target = &targets->items[i];
        if (!tool_of[i])
            continue;
        kp_buf_printf(&names, "%s%s", names.size ? " " : "", plan_word(out, target->name));
        if (target->path)
            plan_add_suite(out, (plan_suite){.name = path_name(target->name),
                                             .run = plan_word(out, target->path),
                                             .tool = tool_of[i]});
    }
    return kp_buf_text(&names);
}

static bool uses(const native_sources *sources, const char *tool)
{
    for (size_t i = 0; i < sources->count; i++)
        if (kp_equal(sources->items[i].tool, tool))
            return true;
    return false;
}

void native_search(plan *out, const native_sources *sources, const char *folder)
{
    plan_build(out,
               "# This finds the benchmark programs by their symbols. You can name them instead.");
    for (size_t i = 0; i < KP_COUNT(tools); i++) {
        if (!uses(sources, tools[i].name))
            continue;
        const char *links = kp_sprintf(out->arena, LINKS "/%s", tools[i].name);
        plan_build(out, "mkdir -p %s", links);
        plan_build(out,
                   "find %s -name _deps -prune -o -type f -executable ! -name '*.so*' ! -name "
                   "'nvbench[-.]*' \\",
                   folder);
        plan_build(out, "  -exec grep -q %s {} \\; -exec ln -sr {} %s \\;", tools[i].program_mark,
                   links);
        plan_add_suite(out, (plan_suite){.each = kp_sprintf(out->arena, "%s/*", links),
                                         .tool = tools[i].name});
    }
}

const char *native_build_folder(const project *in)
{
    return project_has(in, "^build(/|$)") ? "build-kernelpace" : "build";
}

const native_language *native_add_first(plan *out, const project *in, const char *program)
{
    static const native_language cuda = {FIRST_FOLDER "first.cu", "CUDA", "first.cu",
                                         "nvcc -arch=native"},
                                 cpp = {FIRST_FOLDER "first.cpp", "CXX", "first.c", "c++"},
                                 c = {FIRST_FOLDER "first.c", "C", "first.c", "cc"};
    const native_language *language = project_has(in, "\\.cuh?$")                  ? &cuda
                                      : project_has(in, "\\.(cc|cpp|cxx|hh|hpp)$") ? &cpp
                                                                                   : &c;
    if (language == &cuda)
        plan_need_program(out, "nvcc");
    plan_add_file(out, language->source, language->template_name, "");
    plan_add_suite(out, (plan_suite){.name = "first", .run = program, .tool = "kernelpace"});
    return language;
}

void native_compile_first(plan *out, const project *in, const char *library_folder)
{
    const native_language *language = native_add_first(out, in, "./kernelpace-first");
    plan_build(out, "# Add the sources, libraries and flags that your code needs.");
    plan_build(out, "%s -O2 -I.%s%s -o kernelpace-first %s%s -lm", language->compiler,
               project_has(in, "^include/") ? " -Iinclude" : "",
               project_has(in, "^src/") ? " -Isrc" : "", language->source,
               library_folder ? kp_sprintf(out->arena, " $(find %s -name 'lib*.a')", library_folder)
                              : "");
}
