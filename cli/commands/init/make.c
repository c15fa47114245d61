/* C, C++ and CUDA that Make, Meson or nothing at all builds. */
#include "cli/commands/init/native.h"

#include <string.h>

#define MAKEFILE "^(GNU)?makefile$"
#define MAKE "make -j\"$(nproc)\""

static bool fits_make(const project *in)
{
    return project_has(in, MAKEFILE) && project_has(in, NATIVE_CODE);
}

static void use_make(plan *out, const project *in)
{
    kp_arena *arena = in->arena;
    native_sources sources = native_find_benchmarks(out, in);
    if (sources.count == 0)
        return;
    const char *text =
        kp_sprintf(arena, "\n%s", project_read_code(in, project_find(in, MAKEFILE).items[0]));
    search_matches rules = search_all(arena, "\n([a-z0-9_][a-z0-9_./+-]*) *:([^=\n][^\n]*)", text);
    native_targets targets = {0};
    for (size_t i = 0; i < rules.count; i++) {
        const char *name = rules.items[i].groups[1];
        bool is_phony = search_first(arena,
                                     kp_sprintf(arena, "\n\\.PHONY *:([^\n]* )?%s([[:space:]]|$)",
                                                search_remove(arena, "\\+", name)),
                                     text, 0);
        if (!is_phony && !kp_ends_with(name, ".o"))
            *KP_PUSH(arena, &targets) = (native_target){name, kp_sprintf(arena, "./%s", name), "",
                                                        rules.items[i].groups[2]};
    }
    const char *names = native_add_targets(out, &targets, &sources);
    const char *group = search_first(arena, "\n(bench(mark|e)?s?) *:[^=]", text, 1);
    if (names || group)
        plan_build(out, MAKE " %s", names ? names : group);
    else
        plan_build(out, MAKE);
    if (!names)
        native_search(out, &sources, ".");
}

static void add_first_to_make(plan *out, const project *in)
{
    plan_build(out, MAKE);
    native_compile_first(out, in, ".");
}

const recipe recipe_make = {"a Make project", fits_make, use_make, add_first_to_make};

static bool fits_meson(const project *in)
{
    return project_has(in, "^meson\\.build$");
}

static const char *meson_switches(const project *in)
{
    kp_arena *arena = in->arena;
    const char *text = kp_sprintf(arena, "%s\n%s", project_read_code(in, "meson.options"),
                                  project_read_code(in, "meson_options.txt"));
    search_matches options = search_all(
        arena,
        "option[[:space:]]*\\([[:space:]]*'([a-z0-9_-]*bench[a-z]*)'[^)]*'(boolean|feature)'",
        text);
    kp_buf flags = {.arena = arena};
    for (size_t i = 0; i < options.count; i++)
        kp_buf_printf(&flags, " -D%s=%s", options.items[i].groups[1],
                      kp_equal(options.items[i].groups[2], "boolean") ? "true" : "enabled");
    return kp_buf_text(&flags);
}

static const char *set_up_meson(plan *out, const project *in, const char *flags)
{
    const char *folder = native_build_folder(in);
    plan_need_program(out, "meson");
    plan_build(out, "test -f %s/build.ninja || meson setup %s --buildtype=release%s", folder,
               folder, flags);
    return folder;
}

static void use_meson(plan *out, const project *in)
{
    kp_arena *arena = in->arena;
    native_sources sources = native_find_benchmarks(out, in);
    if (sources.count == 0)
        return;
    const char *build = set_up_meson(out, in, meson_switches(in));
    kp_strings files = project_find(in, "(^|/)meson\\.build$");
    native_targets targets = {0};
    for (size_t i = 0; i < files.count; i++) {
        const char *folder = path_folder(arena, files.items[i]);
        search_matches calls = search_all(
            arena, "\\<executable[[:space:]]*\\([[:space:]]*'([a-z0-9_.+-]+)'[[:space:]]*,([^)]*)",
            project_read_code(in, files.items[i]));
        for (size_t j = 0; j < calls.count; j++) {
            const char *name = kp_sprintf(arena, "%s%s", folder, calls.items[j].groups[1]);
            *KP_PUSH(arena, &targets) = (native_target){
                name, kp_sprintf(arena, "%s/%s", build, name), folder, calls.items[j].groups[2]};
        }
    }
    const char *names = native_add_targets(out, &targets, &sources);
    plan_build(out, "ninja -C %s %s", build, names ? names : "all meson-benchmark-prereq");
    if (!names)
        native_search(out, &sources, build);
}

static void add_first_to_meson(plan *out, const project *in)
{
    const char *folder = set_up_meson(out, in, " --default-library=static");
    plan_build(out, "ninja -C %s", folder);
    native_compile_first(out, in, folder);
}

const recipe recipe_meson = {"a Meson project", fits_meson, use_meson, add_first_to_meson};

static bool fits_plain(const project *in)
{
    return project_has(in, NATIVE_CODE);
}

/* The sources that a benchmark may need: all that its compiler takes, that are no program or test,
 * and that it does not include. */
static const char *library_sources(const plan *out, const project *in, const char *benchmark)
{
    kp_arena *arena = in->arena;
    kp_strings all = project_find(in, kp_ends_with(benchmark, ".cu")  ? NATIVE_SOURCE
                                      : kp_ends_with(benchmark, ".c") ? "\\.c$"
                                                                      : "\\.(cc|cpp|cxx)$");
    all = search_select(arena, "(^|/)(test|example)", &all, false);
    const char *included = project_read(in, benchmark);
    kp_buf words = {.arena = arena};
    for (size_t i = 0; i < all.count; i++)
        if (!search_first(arena, "\\<(kp_)?main *\\(", project_read(in, all.items[i]), 0) &&
            !strstr(included, kp_sprintf(arena, "%s\"", path_name(all.items[i]))))
            kp_buf_printf(&words, " %s", plan_word(out, kp_sprintf(arena, "./%s", all.items[i])));
    return kp_buf_text(&words);
}

/* Only a benchmark on our harness can be built without knowing where its tool is. */
static void use_plain(plan *out, const project *in)
{
    kp_strings all = project_find(in, NATIVE_SOURCE), files = project_holding(in, &all, "KP_MAIN(");
    if (files.count)
        plan_found(out, "our harness", &files);
    for (size_t i = 0; i < files.count; i++) {
        const char *path = files.items[i];
        const char *program = plan_word(out, kp_sprintf(in->arena, "./%s.out", path));
        plan_build(out, "%s -O2 -I. -o %s %s%s -lm",
                   kp_ends_with(path, ".cu")  ? "nvcc -arch=native"
                   : kp_ends_with(path, ".c") ? "cc"
                                              : "c++",
                   program, plan_word(out, kp_sprintf(in->arena, "./%s", path)),
                   library_sources(out, in, path));
        plan_add_suite(
            out, (plan_suite){.name = search_remove(in->arena, NATIVE_SOURCE, path_name(path)),
                              .run = program,
                              .tool = "kernelpace"});
    }
}

static void add_first_to_plain(plan *out, const project *in)
{
    native_compile_first(out, in, NULL);
}

const recipe recipe_plain_c = {"C, C++ or CUDA with no build file at the top", fits_plain,
                               use_plain, add_first_to_plain};
