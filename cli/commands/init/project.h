/* A repository as `init` sees it: its own files, without those of other projects that it carries.
 */
#pragma once

#include "cli/search.h"
#include "runner/git/repo.h"

/* Where a first benchmark goes. It is left out of the files, so `init` decides the same again. */
#define FIRST_FOLDER "benchmarks/kernelpace/"
#define FIRST_RUST_FILE "examples/kernelpace.rs"

typedef struct {
    kp_arena *arena;
    repo *git;
    const char *folder;   /* Ends with a slash. */
    kp_strings files;     /* Sorted, relative to the folder. */
    kp_strings all_files; /* With other projects', and those in hidden folders. */
} project;

KP_CHECKED kp_status project_open(project *out, kp_arena *arena, const char *dir, kp_error *err);

/* The files whose paths fit a regular expression. */
kp_strings project_find(const project *in, const char *pattern);
bool project_has(const project *in, const char *pattern);
/* Those of the files that hold a text. */
kp_strings project_holding(const project *in, const kp_strings *files, const char *text);
/* "" for a file that is absent or cannot be read. */
const char *project_read(const project *in, const char *path);
/* The same, into another arena, for those who read many files. */
const char *project_read_into(kp_arena *arena, const project *in, const char *path);
/* The same, without the comments that start with #. */
const char *project_read_code(const project *in, const char *path);

const char *path_name(const char *path);
/* "" at the top, and else it ends with a slash. */
const char *path_folder(kp_arena *arena, const char *path);
