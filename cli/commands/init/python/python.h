/* The parts of the recipes for Python. */
#pragma once

#include "cli/commands/init/plan.h"

#define VENV ".kernelpace-venv"
#define PYTHON VENV "/bin/python"

/* The main package's __init__.py, or NULL. */
const char *python_main_package(const project *in);
/* Adds the build, which makes a venv. Scripts may import from the top of their repository too. */
void python_make_venv(plan *out, const project *in, bool for_scripts);
/* Has `init` check that the python3 on the PATH can import a module. */
void python_need(plan *out, const char *module, const char *package);
bool python_imports_gpu_framework(const project *in);
/* For a project on PyTorch, whose allocator gives peak_memory for nothing; else NULL. */
const char *python_instruments(const project *in, const char *timer);

/* The files that reach a timing helper when they are run. */
kp_strings python_find_timing(const project *in);

/* Each of these adds the suites that it finds. */
void python_add_asv(plan *out, const project *in);
void python_add_pytest(plan *out, const project *in);
void python_add_scripts(plan *out, const project *in);
