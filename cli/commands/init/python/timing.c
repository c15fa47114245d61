/* Follows imports and calls, to find the scripts that reach a timing helper. */
#include "cli/commands/init/python/python.h"
#include "cli/commands/init/python/source.h"
#include "core/base/map.h"

#include <string.h>

/* Modules that import each other would make names of any length. */
enum { MOST_DOTS = 4 };

static const char *const helpers[] = {
    "triton.testing.do_bench",
    "triton.testing.do_bench_cudagraph",
    "triton.testing.perf_report",
    "flashinfer.testing.bench_gpu_time",
    "flashinfer.testing.bench_gpu_time_with_cuda_event",
    "flashinfer.testing.bench_gpu_time_with_cudagraph",
    "flashinfer.testing.bench_gpu_time_with_cupti",
    "flashinfer.testing.utils.bench_gpu_time",
    "flashinfer.testing.utils.bench_gpu_time_with_cuda_event",
    "flashinfer.testing.utils.bench_gpu_time_with_cudagraph",
    "flashinfer.testing.utils.bench_gpu_time_with_cupti",
    "torch.utils.benchmark.Timer",
    "cupyx.profiler.benchmark",
    "cupyx.time.repeat",
};

typedef struct module {
    const char *path;
    python_source source;
    struct origin {
        const struct module *whole, *named; /* The files of an import's module, and of its name. */
    } * origins;
    kp_strings timers; /* Its names for whatever leads to a helper. */
    bool is_imported;
} module;

static module *module_at(kp_arena *arena, const kp_map *all, const char *folder, const char *dotted)
{
    char *path = kp_strdup(arena, dotted);
    for (char *dot = path; (dot = strchr(dot, '.'));)
        *dot = '/';
    module *found = kp_map_get(all, kp_sprintf(arena, "%s%s.py", folder, path));
    if (!found)
        found =
            kp_map_get(all, kp_sprintf(arena, "%s%s%s__init__.py", folder, path, *path ? "/" : ""));
    if (found)
        found->is_imported = true;
    return found;
}

/* Scripts often put a folder above them on sys.path, so each of those is tried. */
static module *find_module(kp_arena *arena, const kp_map *all, const char *importer,
                           const char *dotted)
{
    static const char *const roots[] = {"src/", "python/", "lib/"};
    const char *folder = path_folder(arena, importer);
    if (*dotted == '.') {
        while (*++dotted == '.')
            folder = path_above(arena, folder);
        return module_at(arena, all, folder, dotted);
    }
    module *found;
    while (!(found = module_at(arena, all, folder, dotted)) && *folder)
        folder = path_above(arena, folder);
    for (size_t i = 0; !found && i < KP_COUNT(roots); i++)
        found = module_at(arena, all, roots[i], dotted);
    return found;
}

static const char *join(kp_arena *arena, const char *left, const char *right)
{
    return kp_sprintf(arena, "%s%s%s", left, kp_ends_with(left, ".") ? "" : ".", right);
}

static void add_timer(kp_arena *arena, module *to, const char *name)
{
    size_t dots = 0;
    for (const char *at = name; *at; at++)
        dots += *at == '.';
    if (dots <= MOST_DOTS && !strings_have(&to->timers, name))
        *KP_PUSH(arena, &to->timers) = kp_strdup(arena, name);
}

/* Adds the name, if there is one, that the import gives to the timer with that full name. */
static void import_timer(kp_arena *arena, module *to, const python_import *import, const char *full)
{
    kp_arena scratch = {0};
    const char *known = import->module, *alias = import->alias, *rest;
    if (kp_equal(import->name, "*")) {
        known = join(&scratch, known, "");
        if ((rest = kp_after(full, known)))
            add_timer(arena, to, rest);
    } else {
        if (import->name)
            known = join(&scratch, known, import->name);
        else if (kp_equal(known, alias)) /* `import a.b` gives all of a. */
            known = alias = kp_str_copy(&scratch, (kp_str){known, strcspn(known, ".")});
        if ((rest = kp_after(full, known)) && (!*rest || *rest == '.'))
            add_timer(arena, to, kp_sprintf(&scratch, "%s%s", alias, rest));
    }
    kp_arena_free(&scratch);
}

static void import_timers(kp_arena *arena, module *to, const python_import *import,
                          const module *from, bool is_named)
{
    for (size_t i = 0; from && from != to && i < from->timers.count; i++) {
        const char *name = is_named ? join(arena, import->module, import->name) : import->module;
        import_timer(arena, to, import, join(arena, name, from->timers.items[i]));
    }
}

static void follow_imports(kp_arena *arena, const kp_map *all, module *self)
{
    kp_arena scratch = {0};
    self->origins = KP_NEW(arena, struct origin, self->source.imports.count);
    for (size_t i = 0; i < self->source.imports.count; i++) {
        const python_import *import = &self->source.imports.items[i];
        self->origins[i].whole = find_module(&scratch, all, self->path, import->module);
        if (import->name)
            self->origins[i].named = find_module(&scratch, all, self->path,
                                                 join(&scratch, import->module, import->name));
        for (size_t j = 0; j < KP_COUNT(helpers); j++)
            if (strncmp(helpers[j], import->module, strcspn(helpers[j], ".")) == 0)
                import_timer(arena, self, import, helpers[j]);
    }
    kp_arena_free(&scratch);
}

static bool uses_timer(const module *self, const char *code, bool called)
{
    for (size_t i = 0; i < self->timers.count; i++)
        if (python_uses(code, self->timers.items[i], called))
            return true;
    return false;
}

/* Whether it has found more timers. */
static bool spread(kp_arena *arena, module *self)
{
    size_t before = self->timers.count;
    for (size_t i = 0; i < self->source.imports.count; i++) {
        import_timers(arena, self, &self->source.imports.items[i], self->origins[i].whole, false);
        import_timers(arena, self, &self->source.imports.items[i], self->origins[i].named, true);
    }
    for (size_t i = 0; i < self->source.statements.count; i++) {
        const python_statement *statement = &self->source.statements.items[i];
        if (statement->name && uses_timer(self, statement->code, false))
            add_timer(arena, self, statement->name);
    }
    return self->timers.count > before;
}

/* A file that others import is a script only if it says so. */
static bool times_when_run(const module *self)
{
    for (size_t i = 0; i < self->source.statements.count; i++) {
        const python_statement *statement = &self->source.statements.items[i];
        if (!statement->is_definition &&
            (!self->is_imported || kp_after(statement->code, "if __name__")) &&
            uses_timer(self, statement->code, statement->name != NULL))
            return true;
    }
    return false;
}

kp_strings python_find_timing(const project *in)
{
    kp_arena scratch = {0};
    kp_strings sources = project_find(in, "\\.py$"), scripts = {0};
    /* What a library's autotuner times is no benchmark. */
    kp_strings of_tuners = search_select(&scratch, "tun(e|er|ing)(/|\\.py$)", &sources, true);
    kp_map all = {0};
    module *modules = KP_NEW(&scratch, module, sources.count);
    for (size_t i = 0; i < sources.count; i++) {
        const char *path = modules[i].path = sources.items[i];
        modules[i].source = python_source_read(&scratch, project_read_into(&scratch, in, path));
        if (!strings_have(&of_tuners, path))
            kp_map_put(&all, &scratch, path, &modules[i]);
    }
    for (size_t i = 0; i < sources.count; i++)
        follow_imports(&scratch, &all, &modules[i]);
    for (bool grew = true; grew;) {
        grew = false;
        for (size_t i = 0; i < sources.count; i++)
            grew |= spread(&scratch, &modules[i]);
    }
    for (size_t i = 0; i < sources.count; i++)
        if (times_when_run(&modules[i]))
            *KP_PUSH(in->arena, &scripts) = sources.items[i];
    kp_arena_free(&scratch);
    return scripts;
}
