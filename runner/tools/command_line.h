/* A suite's `run`, opened at the place where a driver's flags go. That is the "$@" in it, or else
 * the end of its last command, before any pipe. */
#pragma once

#include "runner/tools/tool.h"

typedef struct {
    const char *before, *after;
    kp_strings words; /* The tool's command up to that place, as written, with quotes. */
} command_line;

command_line command_line_open(kp_arena *arena, const char *run);
/* The index of the word that is the program's path, or 0. A wrapper, such as perf or numactl, has
 * short flags too, but before that. */
size_t command_line_program(const command_line *line);
/* The line again, with "$@" in its place. */
const char *command_line_close(kp_arena *arena, const command_line *line);

/* Runs the line to its end, with `flags`. With `stdout_path`, the tool's output goes there. */
KP_CHECKED kp_status command_line_run(kp_arena *arena, const tool_target *target, command_line line,
                                      kp_strings flags, const char *stdout_path, kp_error *err);

/* For tool_blame_output, when a command ended well and seems not to have got the flags. */
#define COMMAND_LINE_NO_RESULTS \
    "results. Our flags go after the last command; write \"$@\" where else they belong"
