/* What the recipes for CMake share. */
#pragma once

#include "cli/commands/init/plan.h"

/* Each of the flags follows a space. Programs are asked for in the build folder's bin/. */
void cmake_configure(plan *out, const project *in, const char *flags);
/* The command that builds the targets, or with NULL, all. */
const char *cmake_build_command(const project *in, const char *targets);
