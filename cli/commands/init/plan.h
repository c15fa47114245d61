/* What `init` is going to write, and the recipes that decide it. */
#pragma once

#include "cli/commands/init/project.h"

/* A word for sh that depends on whether the job has a GPU. */
#define PLAN_IF_GPU(with, without) \
    "\"$(test -n \"$CUDA_VISIBLE_DEVICES\" && echo " with " || echo " without ")\""

#define PLAN_ALLOW_NETWORK "kernelpace project set NAME --build-network yes"

typedef struct {
    const char *comment; /* May be NULL. */
    const char *name, *run;
    const char *each; /* In place of those two. */
    const char *tool;
    const char *columns, *timeout; /* May be NULL. */
    bool may_use_gpu;              /* Its tool times the GPU only when asked to. */
    const char *instruments;       /* May be NULL. */
} plan_suite;

typedef struct {
    const char *path;
    kp_str contents;
} plan_file;

/* A command that fails if something is missing from this machine, and what to do then. */
typedef struct {
    const char *check, *advice;
} plan_need;

/* Benchmarks that no suite runs. */
typedef struct {
    const char *what;
    kp_strings files;
} plan_omission;

typedef struct {
    kp_arena *arena;
    kp_strings found; /* For people: which benchmarks there are. */
    kp_strings benchmark_files;
    kp_strings ignore_paths;
    kp_strings build;                   /* Lines for sh. */
    const char *build_timeout, *budget; /* NULL: the default. */
    const char *download;               /* Why the build may need the network, or NULL. */
    kp_pinned_repository pinned;
    KP_LIST(plan_omission) left_out;
    KP_LIST(plan_suite) suites;
    KP_LIST(plan_file) files; /* The first benchmark's. */
    KP_LIST(plan_need) needs;
    kp_strings notes;
} plan;

/* Each kind of repository is one of these, and one row of the table in init.c. */
typedef struct {
    const char *name;
    bool (*fits)(const project *in);
    /* Adds to the plan only if there are benchmarks. */
    void (*use_benchmarks)(plan *out, const project *in);
    /* NULL if it fits only where there are benchmarks. */
    void (*add_first_benchmark)(plan *out, const project *in);
} recipe;

extern const recipe recipe_cargo, recipe_cmake, recipe_ggml, recipe_go, recipe_make, recipe_meson,
    recipe_plain_c, recipe_plain_python, recipe_python;

KP_PRINTF(2) void plan_build(plan *self, const char *format, ...);
void plan_add_suite(plan *self, plan_suite suite);
/* Adds a file of cli/commands/init/templates/, with `value` in the place of each @VALUE@. */
void plan_add_file(plan *self, const char *path, const char *template_name, const char *value);
/* Notes that the tool's benchmarks are in these files. */
void plan_found(plan *self, const char *tool_title, const kp_strings *files);
/* Notes a file of benchmarks, unless it is already found or left out. */
void plan_leave_out(plan *self, const char *what, const char *path);
/* Leaves out whatever else seems to be a benchmark. */
void plan_find_signs(plan *self, const project *in);
void plan_need_program(plan *self, const char *name);
/* Sets `ignore_paths`, once the build and the suites are known. */
void plan_ignore_paths(plan *self, const project *in);
/* Sets `download`, once the build is known. */
void plan_network(plan *self, const project *in);

/* The text as one word for sh, quoted only if it must be. */
const char *plan_word(const plan *self, const char *text);
/* The same for a path, which no program must take for a flag. */
const char *plan_path(const plan *self, const char *path);
/* The first file, and how many more there are. */
const char *plan_name_files(const plan *self, const kp_strings *files);
/* The text of kernelpace.yml. */
kp_str plan_config(const plan *self);
