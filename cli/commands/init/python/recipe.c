/* Python projects. All their kinds of suite share one build. */
#include "cli/commands/init/python/python.h"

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

static void use_benchmarks(plan *out, const project *in)
{
    python_add_pytest(out, in);
    python_add_asv(out, in);
    size_t others = out->suites.count;
    python_add_scripts(out, in);
    if (out->suites.count)
        python_make_venv(out, in, out->suites.count > others);
}

static void add_first_benchmark(plan *out, const project *in)
{
    const char *package = python_main_package(in);
    const char *name = package ? search_first(in->arena, "([^/]+)/__init__", package, 1) : NULL;
    python_make_venv(out, in, false);
    python_need(out, "pytest_benchmark", "pytest-benchmark");
    plan_add_file(out, FIRST_FOLDER "test_first.py", "first.py",
                  name ? kp_sprintf(in->arena, "\nimport %s  # noqa: F401\n", name) : "");
    plan_add_suite(out, (plan_suite){.name = "pytest",
                                     .run = PYTHON " -m pytest " FIRST_FOLDER,
                                     .tool = "pytest-benchmark",
                                     .may_use_gpu = python_imports_gpu_framework(in),
                                     .instruments = python_instruments(in, KP_WALL_TIME)});
}

const recipe recipe_python = {"a Python project", fits, use_benchmarks, add_first_benchmark};
const recipe recipe_plain_python = {"Python with no build file", fits_plain, use_benchmarks,
                                    add_first_benchmark};
