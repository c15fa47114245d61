/* Which shared libraries a benchmark really loaded. The loader itself keeps the record, so it
 * covers every process that the command starts, and what they open late. It slows their start, so
 * it is used on an unrecorded run only. */
#pragma once

#include "runner/sandbox/sandbox.h"

/* The file name of one that the runner adds, and that is left out here. */
#define OUR_PRELOADED_LIBRARY "kernelpace-traps.so"

/* Sets the variables that make the loader write into `trace_dir`, an empty folder. */
void libraries_trace(kp_properties *env, kp_arena *arena, const char *trace_dir);

/* Adds lib.NAME for each library in the traces, or build.NAME if its path starts with `built_here`.
 * Their paths are followed as in `box`, and relative ones start at `checkout`. True if the CUDA
 * driver was among them. */
bool libraries_describe(kp_properties *environment, kp_arena *arena, const char *trace_dir,
                        const char *checkout, const char *built_here, const sandbox *box);

/* Appends the real paths of those that start with `built_here`. It includes the ones that the
 * loader found for a program that then could not start, as for lack of the CUDA driver. */
void libraries_list_built(kp_strings *out, kp_arena *arena, const char *trace_dir,
                          const char *checkout, const char *built_here, const sandbox *box);

/* The start of a file's SHA-256; NULL if it cannot be read. */
const char *binary_hash(kp_arena *arena, const char *path);
/* Whether a traced process looked for a library of that name, with success or not. */
bool libraries_sought(const char *trace_dir, const char *name);
