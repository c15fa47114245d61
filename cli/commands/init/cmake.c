/* CMake projects. Their files are read and never run, since configuring may need a network or nvcc.
 */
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

/* The name of the first preset that configures for benchmarks, or NULL. */
static const char *benchmark_preset(const project *in)
{
    const kp_json *presets;
    kp_error unread;
    if (kp_json_parse(&presets, in->arena, kp_str_of(project_read(in, "CMakePresets.json")),
                      &unread) != KP_OK)
        return NULL;
    KP_JSON_EACH (preset, kp_json_at(presets, "configurePresets")) {
        const char *name = kp_json_as_string(kp_json_at(preset, "name"));
        if (name && search_first(in->arena, "^([a-z0-9_.-]*[-_.])?bench[a-z0-9_.-]*$", name, 0) &&
            !search_first(in->arena, "debug|win|msvc", name, 0) &&
            !kp_equal(kp_json_as_text(in->arena, kp_json_at(preset, "hidden")), "true"))
            return name;
    }
    return NULL;
}

/* Such as BUILD_BENCH, LIB_BENCHMARKS_ENABLED or LIB_SKIP_BENCHMARKS; not BENCH_WITH_PAPI. */
static void add_switches(kp_buf *line, const cmake_files *files)
{
    kp_arena *arena = line->arena;
    search_matches options = search_all(arena, CALL("(cmake_dependent_)?option") NAME, files->all);
    for (size_t i = 0; i < options.count; i++) {
        const char *name = options.items[i].groups[2];
        if (!search_first(arena, "(^|_)(nv|micro)?bench(mark|marking|e)?s?(_build|_enabled?)?$",
                          name, 0) ||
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

static void configure(plan *out, const project *in, const cmake_files *files, const char *flags)
{
    plan_need_program(out, "cmake");
    plan_build(out, "cmake -B %s -DCMAKE_BUILD_TYPE=Release%s \\", files->folder, flags);
    if (project_has(in, "\\.cuh?$")) /* CMake refuses "native" where there is no GPU. */
        plan_build(out, "  -DCMAKE_CUDA_ARCHITECTURES=" PLAN_IF_GPU("native", "80") " \\");
    plan_build(out, "  -DCMAKE_RUNTIME_OUTPUT_DIRECTORY=\"$PWD/%s/bin\"", files->folder);
}

/* `targets` is NULL for all. */
static const char *build_command(kp_arena *arena, const cmake_files *files, const char *targets)
{
    return kp_sprintf(arena, "cmake --build %s --parallel \"$(nproc)\"%s%s", files->folder,
                      targets ? " --target " : "", targets ? targets : "");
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

/* A target with no command that stands for the benchmarks' programs, or NULL. */
static const char *group_target(kp_arena *arena, const cmake_files *files,
                                const native_source *source)
{
    for (size_t i = 0; i < files->paths.count; i++) {
        const char *text = files->texts.items[i];
        if (!kp_after(source->path, path_folder(arena, files->paths.items[i])))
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

static native_targets named_targets(kp_arena *arena, const cmake_files *files)
{
    native_targets targets = {0};
    for (size_t i = 0; i < files->paths.count; i++) {
        const char *text = files->texts.items[i];
        search_matches calls =
            search_all(arena, CALL("add_executable") NAME "[[:space:]]([^)]*)", text);
        for (size_t j = 0; j < calls.count && !strstr(text, "OUTPUT_NAME"); j++) {
            const char *name = calls.items[j].groups[1];
            *KP_PUSH(arena, &targets) = (native_target){
                name, kp_sprintf(arena, "%s/bin/%s", files->folder, name),
                path_folder(arena, files->paths.items[i]), calls.items[j].groups[2]};
        }
    }
    return targets;
}

static void use_benchmarks(plan *out, const project *in)
{
    kp_arena *arena = in->arena;
    native_sources sources = native_find_benchmarks(out, in);
    if (sources.count == 0)
        return;
    cmake_files files = read_files(in);
    kp_buf flags = {.arena = arena};
    const char *preset = benchmark_preset(in);
    if (preset)
        kp_buf_printf(&flags, " --preset %s", preset);
    else
        add_switches(&flags, &files);
    configure(out, in, &files, kp_buf_text(&flags));
    if (sources.count > MANY_SOURCES && kp_equal(sources.items[0].tool, "nvbench"))
        out->build_timeout = "4h";

    bool in_bin = programs_go_to_bin(arena, &files);
    native_targets targets = named_targets(arena, &files);
    const char *names = in_bin ? native_add_targets(out, &targets, &sources) : NULL;
    const char *group = names ? NULL : group_target(arena, &files, &sources.items[0]);
    const char *command = build_command(arena, &files, names ? names : group);
    if (!names && !(group && in_bin)) {
        native_build_and_search(out, &sources, command, files.folder);
        return;
    }
    plan_build(out, "%s", command);
    if (group)
        plan_add_suite(
            out,
            (plan_suite){kp_sprintf(arena, "One suite for each program of the target %s.", group),
                         .each = kp_sprintf(arena, "%s/bin/*", files.folder),
                         .tool = sources.items[0].tool});
}

/* The project's own files stay as they are, so older commits can build it too. */
static void add_first_benchmark(plan *out, const project *in)
{
    cmake_files files = read_files(in);
    const native_language *language =
        native_add_first(out, in, kp_sprintf(in->arena, "%s/bin/kernelpace-first", files.folder));
    plan_add_file(out, FIRST_FOLDER "first.cmake", "first.cmake", language->language);
    configure(out, in, &files, " -DCMAKE_PROJECT_INCLUDE=\"$PWD/" FIRST_FOLDER "first.cmake\"");
    plan_build(out, "%s", build_command(in->arena, &files, "kernelpace-first"));
}

const recipe recipe_cmake = {"a CMake project", fits, use_benchmarks, add_first_benchmark};
