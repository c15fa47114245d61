/* A repository as `init` sees it: its own files, without those of other projects that it carries.
 */
#pragma once

#include "cli/search.h"
#include "core/config/config.h"
#include "runner/git/repo.h"

/* Where a first benchmark goes. It is left out of the files, so `init` decides the same again. */
#define FIRST_FOLDER "benchmarks/kernelpace/"
#define FIRST_RUST_FILE "examples/kernelpace.rs"

typedef struct {
    kp_arena *arena;
    repo *git;
    const char *folder;          /* Ends with a slash. */
    kp_strings files;            /* Relative to the folder. */
    kp_strings all_files;        /* With other projects', and those in hidden folders. */
    kp_pinned_repository pinned; /* Its files are among `files`. Zeroed, there is none. */
    const char *pinned_folder;   /* Where those are for now. */
} project;

KP_CHECKED kp_status project_open(project *out, kp_arena *arena, const char *dir, kp_error *err);
/* Adds the files of another repository's current commit, where a checkout would have them. */
KP_CHECKED kp_status project_pin(project *in, const char *url, kp_error *err);
/* The top folder of the repository that a file comes from: "" for the project's own. */
const char *project_top_of(const project *in, const char *path);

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
/* The folder that holds such a folder; at the top, the top. */
const char *path_above(kp_arena *arena, const char *folder);

bool strings_have(const kp_strings *all, const char *text);
