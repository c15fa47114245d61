/* What the tools on the Python harness share. Its process follows an order, which is a file that we
 * write. It then speaks the harness protocol, or runs alone and adds its results to a journal. */
#pragma once

#include "runner/tools/tool.h"

/* The folder of the harness, as a word for the shell of a target that has an order. */
#define PYTHON_HARNESS_FOLDER "\"$KERNELPACE_PYTHON_HARNESS\""

/* How a tool gets the harness into its suite's command. */
typedef struct {
    const tool *driver;
    /* Changes `command` and `env`, which are the target's own. */
    void (*load)(tool_target *target, kp_arena *arena);
    const char *if_not_loaded; /* Follows "wrote no ". */
} python_loader;

/* A tool's `prepare`: writes the harness's files. */
KP_CHECKED kp_status python_harness_prepare(tool_target *target, kp_arena *arena, kp_error *err);
/* A tool's `run`, or with `only_list` its `list`. */
KP_CHECKED kp_status python_harness_run(kp_results *out, kp_arena *arena,
                                        const python_loader *loader, const tool_request *request,
                                        bool only_list, kp_error *err);
/* A tool's `adapt_to_protocol`. */
KP_CHECKED kp_status python_harness_adapt(tool_target *target, kp_arena *arena,
                                          const python_loader *loader, const kp_results *wanted,
                                          kp_error *err);

/* For `load`: appends to a variable that is a list. */
void python_harness_add_to(tool_target *target, kp_arena *arena, const char *variable,
                           char separator, const char *item);
/* For `load`: puts the harness's folder, with `below` after it, on Python's path. It stays there if
 * the command sets $PYTHONPATH. */
void python_harness_put_on_path(tool_target *target, kp_arena *arena, const char *below);
