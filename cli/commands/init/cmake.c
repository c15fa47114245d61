/* CMake projects. Their files are read and never run, since configuring may need a network or nvcc.
 */
#include "cli/commands/init/cmake.h"

#include "cli/commands/init/native.h"
#include "core/base/json_read.h"

#include <string.h>

#define SPACE "[[:space:]]*"
#define CALL(name) "\\<" name SPACE "\\(" SPACE
#define NAME "([a-z0-9_.+-]+)"

/* The default of an hour is too short for more CUDA benchmarks than this. */
enum { MANY_SOURCES = 20 };

typedef struct {
    const char *folder; /* Where it builds. */
    kp_strings paths;
    kp_strings texts; /* Of each path, without comments. */
    const char *all;  /* Those texts together. */
} cmake_files;

static bool fits(const project *in)
{
    return project_has(in, "^CMakeLists\\.txt$");
}

static cmake_files read_files(const project *in)
{
    cmake_files files = {native_build_folder(in),
                         .paths = project_find(in, "(^|/)CMakeLists\\.txt$|\\.cmake$")};
    kp_buf all = {.arena = in->arena};
    for (size_t i = 0; i < files.paths.count; i++) {
        *KP_PUSH(in->arena, &files.texts) = project_read_code(in, files.paths.items[i]);
        kp_buf_printf(&all, "%s\n", files.texts.items[i]);
    }
    files.all = kp_buf_text(&all);
    return files;
}

/* The preset that configures for benchmarks, or NULL. The shortest name takes in the most. */
static const char *benchmark_preset(const project *in)
{
    const kp_json *presets;
    kp_error unread;
    if (kp_json_parse(&presets, in->arena, kp_str_of(project_read(in, "CMakePresets.json")),
                      &unread) != KP_OK)
        return NULL;
    const char *best = NULL;
    KP_JSON_EACH (preset, kp_json_at(presets, "configurePresets")) {
        const char *name = kp_json_as_string(kp_json_at(preset, "name"));
        if (name && search_first(in->arena, "^([a-z0-9_.-]*[-_.])?bench[a-z0-9_.-]*$", name, 0) &&
            !search_first(in->arena, "debug|win|msvc", name, 0) &&
            !kp_equal(kp_json_as_text(in->arena, kp_json_at(preset, "hidden")), "true") &&
            (!best || strlen(name) < strlen(best)))
            best = name;
    }
    return best;
}

/* Such as BUILD_BENCH, LIB_BENCHMARKS_ENABLED or LIB_SKIP_BENCHMARKS; not BENCH_WITH_PAPI. */
#define BENCHMARK_SWITCH "(^|_)(nv|micro)?bench(mark|marking|e)?s?(_build|_enabled?)?$"
#define TEST_SWITCH "^([a-z0-9]+_)?((build|enable|with|no|skip|disable)_)?(unit_)?test(s|ing)$"

static void add_switches(kp_buf *line, const cmake_files *files, const char *pattern)
{
    kp_arena *arena = line->arena;
    search_matches options = search_all(arena, CALL("(cmake_dependent_)?option") NAME, files->all);
    for (size_t i = 0; i < options.count; i++) {
        const char *name = options.items[i].groups[2];
        if (!search_first(arena, pattern, name, 0) ||
            search_first(arena,
                         "(^|_)(system|external|installed|bundled|download|fetch|install|run)_",
                         name, 0))
            continue;
        bool negated = search_first(arena, "(^|_)(no|skip|disable|without)_", name, 0);
        const char *flag = kp_sprintf(arena, " -D%s=%s", name, negated ? "OFF" : "ON");
        if (!strstr(kp_buf_text(line), flag))
            kp_buf_puts(line, flag);
    }
}

void cmake_configure(plan *out, const project *in, const char *flags)
{
    const char *folder = native_build_folder(in);
    plan_need_program(out, "cmake");
    const char *all = read_files(in).all;
    if (strstr(all, ".git/modules") && strstr(all, ".gitmodules")) {
        plan_build(out,
                   "# The submodules are in place, but not the .git/modules that CMake asks for.");
        plan_build(out, "rm -f .gitmodules");
    }
    plan_build(out, "cmake -B %s -DCMAKE_BUILD_TYPE=Release%s \\", folder, flags);
    if (project_has(in, "\\.cuh?$")) /* CMake refuses "native" where there is no GPU. */
        plan_build(out, "  -DCMAKE_CUDA_ARCHITECTURES=" PLAN_IF_GPU("native", "80") " \\");
    plan_build(out, "  -DCMAKE_RUNTIME_OUTPUT_DIRECTORY=\"$PWD/%s/bin\"", folder);
}

const char *cmake_build_command(const project *in, const char *targets)
{
    return kp_sprintf(in->arena, "cmake --build %s --parallel \"$(nproc)\"%s%s",
                      native_build_folder(in), targets ? " --target " : "", targets ? targets : "");
}

/* Whether programs land where we ask, under their targets' names. */
static bool programs_go_to_bin(kp_arena *arena, const cmake_files *files)
{
    search_matches settings = search_all(
        arena, "RUNTIME_OUTPUT_DIRECTORY[a-z_]*[[:space:]]+\"?([^\"[:space:])]+)", files->all);
    for (size_t i = 0; i < settings.count; i++) {
        const char *value = settings.items[i].groups[1];
        const char *variable = search_first(arena, "^\\$\\{([a-z0-9_]+)\\}$", value, 1);
        if (variable)
            value = search_first(
                arena,
                kp_sprintf(arena, CALL("set") "%s[[:space:]]+\"?([^\"[:space:])]+)", variable),
                files->all, 1);
        if (!value || strstr(value, "CURRENT") ||
            !search_first(arena, "^\\$\\{[a-z0-9_]+_BINARY_DIR\\}/bin/?$", value, 0))
            return false;
    }
    return true;
}

static bool holds_all(const char *folder, const native_sources *sources)
{
    for (size_t i = 0; i < sources->count; i++)
        if (!kp_after(sources->items[i].path, folder))
            return false;
    return true;
}

/* A target with no command that stands for the benchmarks' programs, or NULL. */
static const char *group_target(kp_arena *arena, const cmake_files *files,
                                const native_sources *sources)
{
    for (size_t i = 0; i < files->paths.count; i++) {
        const char *text = files->texts.items[i];
        if (!holds_all(path_folder(arena, files->paths.items[i]), sources))
            continue;
        search_matches targets = search_all(
            arena, CALL("add_custom_target") "(\\$\\{([a-z0-9_]+)\\}|" NAME ")" SPACE "\\)", text);
        for (size_t j = 0; j < targets.count; j++) {
            const char *variable = targets.items[j].groups[2], *name = targets.items[j].groups[3];
            if (*variable)
                name = search_first(
                    arena,
                    kp_sprintf(arena, CALL("set") "%s[[:space:]]+\"?" NAME "\"?\\)", variable),
                    text, 1);
            if (name && strcasestr(name, "bench"))
                return name;
        }
    }
    return NULL;
}

/* add_executable, and the project's functions that give it their first argument as the name. */
static const char *program_makers(kp_arena *arena, const cmake_files *files)
{
    kp_buf names = {.arena = arena};
    kp_buf_puts(&names, "add_executable");
    search_matches functions = search_all(
        arena, CALL("(function|macro)") "([a-z0-9_]+)[[:space:]]+([a-z0-9_]+)", files->all);
    for (size_t i = 0; i < functions.count; i++) {
        const search_match *one = &functions.items[i];
        const char *start = files->all + one->end;
        const char *end = strcasestr(start, kp_sprintf(arena, "end%s", one->groups[1]));
        const char *body = end ? kp_str_copy(arena, (kp_str){start, (size_t)(end - start)}) : "";
        const char *call =
            kp_sprintf(arena, CALL("add_executable") "\\$\\{%s\\}[[:space:]]", one->groups[3]);
        if (!strstr(body, "OUTPUT_NAME") && search_first(arena, call, body, 0))
            kp_buf_printf(&names, "|%s", one->groups[2]);
    }
    return kp_buf_text(&names);
}

static native_targets named_targets(kp_arena *arena, const cmake_files *files, bool in_bin)
{
    native_targets targets = {0};
    const char *call =
        kp_sprintf(arena, CALL("(%s)") NAME "[[:space:]]([^)]*)", program_makers(arena, files));
    for (size_t i = 0; i < files->paths.count; i++) {
        const char *text = files->texts.items[i];
        search_matches calls = search_all(arena, call, text);
        for (size_t j = 0; j < calls.count && !strstr(text, "OUTPUT_NAME"); j++) {
            const char *name = calls.items[j].groups[2];
            *KP_PUSH(arena, &targets) = (native_target){
                name, in_bin ? kp_sprintf(arena, "%s/bin/%s", files->folder, name) : NULL,
                path_folder(arena, files->paths.items[i]), calls.items[j].groups[3]};
        }
    }
    return targets;
}

/* For each source, the nearest folder with a CMakeLists.txt. None if one of them is the top. */
static kp_strings source_folders(kp_arena *arena, const cmake_files *files,
                                 const native_sources *sources)
{
    kp_strings folders = {0};
    for (size_t i = 0; i < sources->count; i++) {
        const char *folder = path_folder(arena, sources->items[i].path);
        while (*folder &&
               !strings_have(&files->paths, kp_sprintf(arena, "%sCMakeLists.txt", folder)))
            folder = path_above(arena, folder);
        if (!*folder)
            return (kp_strings){0};
        if (!strings_have(&folders, folder))
            *KP_PUSH(arena, &folders) = folder;
    }
    return folders;
}

/* A folder's own makefile builds its targets and what they need, whatever their names are. */
static void build_folders(plan *out, const cmake_files *files, const kp_strings *folders)
{
    for (size_t i = 0; i < folders->count; i++) {
        const char *folder =
            plan_word(out, kp_sprintf(out->arena, "%s/%s", files->folder, folders->items[i]));
        const char *make = kp_sprintf(out->arena, "make -j\"$(nproc)\" -C %s", folder);
        if (folders->count == 1)
            plan_build(out, "%s", make);
        else
            plan_build(out, "test ! -d %s || %s", folder, make);
    }
    if (folders->count > 1)
        *KP_PUSH(out->arena, &out->notes) = "The build passes over a folder of benchmarks that "
                                            "CMake's options leave switched off, so "
                                            "check that the first report has all that you expect.";
}

static const char *switches(const project *in, const cmake_files *files,
                            const native_sources *sources)
{
    kp_buf flags = {.arena = in->arena};
    const char *preset = benchmark_preset(in);
    if (preset)
        return kp_sprintf(in->arena, " --preset %s", preset);
    add_switches(&flags, files, BENCHMARK_SWITCH);
    for (size_t i = 0; i < sources->count; i++)
        if (search_first(in->arena, "(^|/)(unit_?)?tests?/", sources->items[i].path, 0)) {
            add_switches(&flags, files, TEST_SWITCH);
            break;
        }
    return kp_buf_text(&flags);
}

static void use_benchmarks(plan *out, const project *in)
{
    kp_arena *arena = in->arena;
    native_sources sources = native_find_benchmarks(out, in);
    if (sources.count == 0)
        return;
    if (sources.count > MANY_SOURCES && kp_equal(sources.items[0].tool, "nvbench"))
        out->build_timeout = "4h";
    cmake_files files = read_files(in);
    bool in_bin = programs_go_to_bin(arena, &files);
    native_targets targets = named_targets(arena, &files, in_bin);
    const char *names = native_add_targets(out, &targets, &sources);
    const char *group = names ? NULL : group_target(arena, &files, &sources);
    kp_strings folders = names || group ? (kp_strings){0} : source_folders(arena, &files, &sources);

    cmake_configure(out, in,
                    kp_sprintf(arena, "%s%s", switches(in, &files, &sources),
                               folders.count ? " -G 'Unix Makefiles'" : ""));
    if (folders.count)
        build_folders(out, &files, &folders);
    else
        plan_build(out, "%s", cmake_build_command(in, names ? names : group));
    if (group && in_bin)
        plan_add_suite(
            out,
            (plan_suite){kp_sprintf(arena, "One suite for each program of the target %s.", group),
                         .each = kp_sprintf(arena, "%s/bin/*", files.folder),
                         .tool = sources.items[0].tool});
    else if (!names || !in_bin)
        native_search(out, &sources, files.folder);
}

/* The project's own files stay as they are, so older commits can build it too. */
static void add_first_benchmark(plan *out, const project *in)
{
    cmake_files files = read_files(in);
    const native_language *language =
        native_add_first(out, in, kp_sprintf(in->arena, "%s/bin/kernelpace-first", files.folder));
    plan_add_file(out, FIRST_FOLDER "first.cmake", "first.cmake", language->language);
    cmake_configure(out, in, " -DCMAKE_PROJECT_INCLUDE=\"$PWD/" FIRST_FOLDER "first.cmake\"");
    plan_build(out, "%s", cmake_build_command(in, "kernelpace-first"));
}

const recipe recipe_cmake = {"a CMake project", fits, use_benchmarks, add_first_benchmark};
