/* The build of a Python project: a venv for each side. */
#include "cli/commands/init/python/python.h"

#define NO_PACKAGE "(^|/)(tests?|testing|docs?|examples?|scripts|tools|bench[a-z]*)/__init__"

/* The default of an hour is too short for more compiled modules than this. */
enum { MANY_MODULES = 20 };

const char *python_main_package(const project *in)
{
    static const char *const places[] = {"^src/", "^", "^(python|lib)/"};
    for (size_t i = 0; i < KP_COUNT(places); i++) {
        kp_strings all =
            project_find(in, kp_sprintf(in->arena, "%s[a-z_][a-z0-9_]*/__init__\\.py$", places[i]));
        kp_strings packages = search_select(in->arena, NO_PACKAGE, &all, false);
        for (size_t j = 0; j < packages.count; j++)
            if (!*project_top_of(in, packages.items[j]))
                return packages.items[j];
    }
    return NULL;
}

/* The folder that packages are imported from, as a suffix for the checkout's path. */
static const char *import_folder(const project *in)
{
    const char *package = python_main_package(in);
    if (!package)
        return project_has(in, "^src/.*\\.py$") ? "/src" : "";
    const char *top = search_first(in->arena, "^([^/]+)/[^/]+/__init__", package, 1);
    return top ? kp_sprintf(in->arena, "/%s", top) : "";
}

/* Only a package that is installed can ask for its own version. */
static bool reads_own_metadata(const project *in, const char *setup)
{
    kp_arena *arena = in->arena;
    const char *name = search_first(arena, "\\<name *= *[\"']([a-z0-9_-]+)", setup, 1);
    kp_buf pattern = {.arena = arena};
    kp_buf_puts(&pattern, "\\<(version|distribution|metadata)\\((__name__|__package__|[\"']");
    for (; name && *name; name++)
        kp_buf_puts(&pattern, *name == '-' || *name == '_' ? "[-_]" : (char[]){*name, '\0'});
    kp_buf_puts(&pattern, "[\"'])");
    kp_strings all = project_find(in, "\\.py$");
    kp_strings own = search_select(arena, "^(docs?|tests?)/", &all, false);
    kp_strings asking = project_holding(in, &own, "importlib");
    for (size_t i = 0; i < asking.count; i++)
        if (search_first(arena, kp_buf_text(&pattern), project_read(in, asking.items[i]), 0))
            return true;
    return false;
}

/* Whether its code cannot be imported until the build has compiled or generated something. */
static bool needs_installing(const project *in)
{
    const char *setup = kp_sprintf(in->arena, "%s\n%s", project_read_code(in, "pyproject.toml"),
                                   project_read_code(in, "setup.py"));
    return search_first(in->arena,
                        "ext[-_]modules|rust_extensions|scikit[-_]build|skbuild|mesonpy|maturin|"
                        "write_to|version[-_]file|backend-path|"
                        "package[-_]dir[^\n]*[{,] *[\"']?[a-z]",
                        setup, 0) ||
           (setup[1] && reads_own_metadata(in, setup));
}

void python_make_venv(plan *out, const project *in, bool for_scripts)
{
    plan_build(out, "# Each side imports its own code, and all else from the python3 on the PATH.");
    plan_build(out, "python3 -m venv --without-pip --system-site-packages " VENV);
    plan_build(out, "paths=$(echo " VENV "/lib/*/site-packages)/kernelpace.pth");
    plan_build(out, "echo \"$PWD%s\" >\"$paths\"", import_folder(in));
    if (for_scripts && *import_folder(in))
        plan_build(out, "echo \"$PWD\" >>\"$paths\"");
    if (in->pinned.path)
        plan_build(out, "echo \"$PWD/%s\" >>\"$paths\"", in->pinned.path);
    plan_build(out, "# If that python3 is a venv's, the new venv would not see its packages.");
    plan_build(out, "python3 -c 'import site; print(f\"import site; [*map(site.addsitedir, "
                    "{site.getsitepackages()})]\")' >>\"$paths\"");
    if (needs_installing(in))
        plan_build(out,
                   PYTHON " -m pip install --no-index --no-deps --no-build-isolation --editable .");
    if (project_find(in, "\\.pyx$").count > MANY_MODULES)
        out->build_timeout = "4h";
}

void python_need(plan *out, const char *module, const char *package)
{
    *KP_PUSH(out->arena, &out->needs) = (plan_need){
        kp_sprintf(out->arena, "python3 -c 'import %s'", module),
        kp_sprintf(out->arena,
                   "The python3 on the PATH lacks %s. Activate the environment that has your "
                   "dependencies, and install %s there.",
                   package, package)};
}

static bool imports(const project *in, const char *modules)
{
    const char *pattern =
        kp_sprintf(in->arena, "(^|\n)[ \t]*(import|from) +(%s)([^a-z0-9_]|$)", modules);
    kp_strings files = project_find(in, "\\.py$");
    bool found = false;
    for (size_t i = 0; !found && i < files.count; i++) {
        kp_arena scratch = {0};
        found = search_first(&scratch, pattern, project_read_into(&scratch, in, files.items[i]),
                             0) != NULL;
        kp_arena_free(&scratch);
    }
    return found;
}

bool python_imports_gpu_framework(const project *in)
{
    return imports(in, "torch|cupy|jax|triton");
}

const char *python_instruments(const project *in, const char *timer)
{
    return imports(in, "torch") ? kp_sprintf(in->arena, "%s, " KP_PEAK_MEMORY, timer) : NULL;
}
