/* What the two builds have left in their sides' folders, and where they differ. A path here starts
 * at a side's folder, and so with "source" or "cache". */
#pragma once

#include "core/base/map.h"
#include "core/binaries/code_changes.h"
#include "runner/workspace/side.h"

typedef struct {
    kp_arena *arena;
    const job_side *sides;
    const kp_strings *ignore_paths;
    kp_map kinds[KP_SIDES]; /* From each path to words for what it is. */
    kp_map hashes[KP_SIDES];
    kp_map programs; /* From a path to its built_program. */
    /* The paths of the checkouts that only one side has, or that differ in kind, apart from those
     * in ignore_paths. A program can tell without opening them, so no trace shows that it did. */
    kp_strings unlike;
    const char *relinked;          /* A link that leads elsewhere on the two sides, or NULL. */
    const char *layouts[KP_SIDES]; /* A hash of each checkout's paths and their kinds. */
    bool whole;                    /* Else some folder could not be read. */
} job_builds;

/* Call it before any benchmark runs. It borrows the sides and the patterns. */
void builds_list(job_builds *out, kp_arena *arena, const job_side sides[KP_SIDES],
                 const kp_strings *ignore_paths);

/* Whether the path is in one of the caches that compilers fill by content as a benchmark runs. */
bool builds_is_compiler_cache(const char *path);
/* The path as a user knows it. */
const char *builds_shown(const char *path);

/* Reads a plain file, and blanks each mention of the side's own folder in it. It follows no link,
 * since the side's processes may be running. */
bool builds_read(kp_str *out, kp_arena *arena, const job_builds *builds, kp_side side,
                 const char *path);
/* A hash of what matters in the file; NULL if it cannot be read. */
const char *builds_hash(job_builds *builds, kp_side side, const char *path);
bool builds_agree_on(job_builds *builds, const char *path);

/* How the two builds of a program or library differ. */
typedef struct {
    const char *path;
    bool is_elf;       /* On both sides. */
    const char *doubt; /* Why the difference cannot be laid on functions; else NULL. */
    kp_changed_functions changed[KP_SIDES];
} built_program;

const built_program *builds_compare_code(job_builds *builds, const char *path);
