/* What the recipes for C, C++ and CUDA share. */
#pragma once

#include "cli/commands/init/plan.h"

#define NATIVE_SOURCE "\\.(c|cc|cpp|cxx|cu)$"
#define NATIVE_CODE "\\.(c|cc|cpp|cxx|cu|h|hh|hpp|cuh)$"

typedef struct {
    const char *path;
    const char *tool, *title;
} native_source;

typedef KP_LIST(native_source) native_sources;

/* The sources that define benchmarks, those of the most used tool first. Notes them in the plan. */
native_sources native_find_benchmarks(plan *out, const project *in);

/* A program that a build file declares. */
typedef struct {
    const char *name;
    const char *path;      /* Where the build leaves it; NULL if unknown. */
    const char *folder;    /* Of the build file. */
    const char *arguments; /* The text that names its sources. */
} native_target;

typedef KP_LIST(native_target) native_targets;

/* The targets that have benchmarks, as words for sh, or NULL unless they cover all the sources.
 * Adds a suite for each that has a path. */
const char *native_add_targets(plan *out, const native_targets *targets,
                               const native_sources *sources);
/* For programs whose paths cannot be read from the build files: has the build find them in the
 * folder by their tools' symbols. */
void native_search(plan *out, const native_sources *sources, const char *folder);

/* "build", unless the repository has files of that name. */
const char *native_build_folder(const project *in);

typedef struct {
    const char *source;   /* The first benchmark's path. */
    const char *language; /* As CMake names it. */
    const char *template_name, *compiler;
} native_language;

/* Adds the source of a first benchmark in the repository's language, and its suite. */
const native_language *native_add_first(plan *out, const project *in, const char *program);
/* The same, with the line that compiles it with the static libraries in `library_folder`, which may
 * be NULL. */
void native_compile_first(plan *out, const project *in, const char *library_folder);
